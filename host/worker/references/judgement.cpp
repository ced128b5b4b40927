#include "worker/references/judgement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "device/failure.hpp"
#include "worker/references/refusal.hpp"

namespace gpuhost::worker {
namespace {

[[noreturn]] void refuse_reference(const Buffer& result, const std::string& cause) {
  throw device::CaseFailure(Status::error,
                            fmt::format("the reference for {} {}", result.name, cause));
}

void require_comparable(const ComparisonRequest& request) {
  const Buffer& result = request.result;
  const ElementType& truth = request.truth.buffer.type;
  const bool is_wider = truth.is_float && result.type.code != GPUHOST_BOOL &&
                        (result.type.is_float ? truth.bytes > result.type.bytes : truth.bytes >= 4);
  if (truth.code != result.type.code && !is_wider) {
    refuse_reference(result, fmt::format("is of {}, and must be of {} or a wider float type",
                                         truth.name, result.type.name));
  }
  if (request.yardstick != nullptr && request.yardstick->buffer.type.code != result.type.code)
    refuse_reference(result, "has a yardstick that is not of the result's type");
  const gpuhost_comparison& given = request.given;
  for (const double part : {given.multiple, given.ulps, given.relative, given.absolute}) {
    if (!std::isfinite(part) || part < 0)
      refuse_reference(result, fmt::format("has a tolerance of {}", part));
  }
}

// A row is the last axis, or as many as make 8 elements.
device::Partition groups_of(const Buffer& result) {
  const std::uint64_t count = result.handle.count;
  if (count == 0) return {};
  std::uint64_t row = result.shape.empty() ? count : 1;
  for (auto extent = result.shape.rbegin(); extent != result.shape.rend() && row < 8; ++extent)
    row *= *extent;
  return {count / row, row, device::group_elements};
}

NoiseBasis basis_of(const ComparisonRequest& request) {
  require_comparable(request);
  const Buffer &result = request.result, &truth = request.truth.buffer;
  const bool has_yardstick = request.yardstick != nullptr && request.yardstick != &request.truth;
  return {{truth.region().data, has_yardstick ? request.yardstick->buffer.region().data : nullptr,
           result.type, truth.type, groups_of(result), result.is_sparse()},
          std::min(request.arithmetic.digits, digits_of(request.given.precision)),
          request.given.precision == GPUHOST_TF32};
}

// One choice that goes the other way can change all of a result that has few rows.
bool has_many_rows(const device::References& references) {
  return references.groups.gathered(device::stretch_groups).count() >= 4;
}

// The RMS of a few errors may be that of the largest, so it is taken as if there were 16 more.
double bulk_share(const device::Deviation& found) {
  const auto count = static_cast<double>(std::max<std::uint64_t>(found.compared, 1));
  return std::sqrt(found.squares / (count + 16));
}

}  // namespace

Judgement::Judgement(const ComparisonRequest& request, CaseMemory& case_memory)
    : request_(request), case_memory_(case_memory), basis_(basis_of(request)) {
  std::shared_ptr<NoiseEstimate>& kept = request.truth.noise;
  if (!kept || !kept->is_for(basis_))
    kept = std::make_shared<NoiseEstimate>(*request.result.memory, basis_);
  noise_ = kept;
  require_sound_reference();
  if (request.verdict_only) {
    // Poison is everywhere, so the first few elements show it.
    device::Comparison job = comparison();
    job.most_groups = 32;
    if (request.result.memory->compare(job).differ != 0) {
      verdict_ = {detail::Refusal{"an element differs"}};
      return;
    }
  }
  weigh();
}

bool Judgement::is_of(const ComparisonRequest& request) const {
  const auto essence = [](const ComparisonRequest& one) {
    const gpuhost_comparison& given = one.given;
    return std::tuple(&one.result, &one.truth, one.yardstick, given.flags, given.multiple,
                      given.ulps, given.relative, given.absolute);
  };
  return essence(request_) == essence(request);
}

// An integer that was rounded from a real needs no noise: its reference shows how near a tie it is.
// For other integers, a tolerance that is meant to loosen does not forbid ties.
bool Judgement::is_stated() const {
  const gpuhost_comparison& given = request_.given;
  const bool has_stated = (given.flags & GPUHOST_COMPARE_STATED) != 0;
  if (basis_.references.type.is_float) return has_stated;
  return basis_.references.truth_type.is_float ||
         (has_stated && given.ulps + given.relative + given.absolute == 0);
}

void Judgement::require_sound_reference() const {
  const Buffer& result = request_.result;
  const device::NoiseTotals& survey = noise().survey();
  if (survey.first_unwritten != UINT64_MAX && !result.is_sparse())
    refuse_reference(result, "never wrote " + result.element(survey.first_unwritten));
  if (survey.written != 0 && survey.numbers == 0 && !request_.may_be_nan)
    refuse_reference(result, "is all NaN, so it proves nothing");
  if (is_stated() || !noise().is_far_off()) return;
  if (noise().is_only_noise() || (request_.given.flags & GPUHOST_COMPARE_ANY_YARDSTICK) != 0) {
    noise().trust_yardstick();
  } else if (has_many_rows(basis_.references)) {
    refuse_reference(result,
                     fmt::format("is over 6% off when it is computed in {}, so as a yardstick "
                                 "it would pass almost anything; let it add in float",
                                 result.type.name));
  }
}

device::Comparison Judgement::comparison() const {
  const gpuhost_comparison& given = request_.given;
  const device::References& references = basis_.references;
  device::Tolerance tolerance{.stated = true};
  if ((given.flags & GPUHOST_COMPARE_STATED) != 0) {
    tolerance = {true, given.ulps, given.relative, given.absolute};
  } else if (references.type.is_float) {
    tolerance = allowance(references, noise(), request_.arithmetic, given.multiple);
  } else if (references.truth_type.is_float) {
    tolerance.absolute = 0x1p-7;  // very near a tie, it may rightly fall either way
  }
  return {request_.result.region().data, references, tolerance, noise().map(),
          jumps_ ? jumps_->marks() : nullptr};
}

void Judgement::take(const Run& run) {
  if (jumps_) {
    jumps_->take(run, comparison(), noise().condition());
  } else if (noise().next_probe() == wanted_) {  // or another result has given it this run
    noise().take(run, case_memory_);
  }
  weigh();
}

void Judgement::weigh() {
  device::Memory& memory = *request_.result.memory;
  device::Comparison job = comparison();
  device::Deviation found = memory.compare(job);
  const double bulk = job.tolerance.stated ? 0 : bulk_share(found);
  const double used = std::max(bulk, found.largest);
  wanted_ = request_.may_run && !is_stated() ? next_probe(found, used) : std::nullopt;
  if (wanted_) return;
  if (used <= 1) {
    verdict_.tolerance_used = used;
    return;
  }
  if (bulk > 1) {
    job.bulk_is_limit = true;
    found = memory.compare(job);
  }
  verdict_.mismatch = describe_refusal(request_.result, request_.truth.buffer, found,
                                       basis_.references.yardstick != nullptr);
}

std::optional<Probe> Judgement::next_probe(const device::Deviation& found, double used) {
  const std::optional<Probe> probe = jumps_ ? std::nullopt : noise().next_probe();
  // A share near the whole should be one of the measured allowance, and not of a first guess.
  constexpr double near_whole = 0.75;
  if (probe && probe->kind != Probe::Kind::signs) return used > near_whole ? probe : std::nullopt;

  // What remains can explain only a part of a result.
  const device::References& references = basis_.references;
  if (references.type.is_float && 2 * found.far > found.compared && has_many_rows(references))
    return {};
  if (probe && found.largest > near_whole) return probe;
  if (used <= 1 || found.far == 0 || noise().is_smooth) return {};
  if (!jumps_) jumps_.emplace(request_.result, basis_.digits, case_memory_);
  if (jumps_->has_hope(found)) return jumps_->next_probe();
  noise().is_smooth = jumps_->found_no_jump();
  return {};
}

}  // namespace gpuhost::worker
