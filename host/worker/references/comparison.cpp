#include "worker/references/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <gpuhost/sdk/mismatch.hpp>

#include "device/failure.hpp"

namespace gpuhost::worker {
namespace {

[[noreturn]] void refuse_reference(const Buffer& result, const std::string& cause) {
  throw device::CaseFailure(Status::error,
                            fmt::format("the reference for {} {}", result.name, cause));
}

void require_comparable(const Buffer& result, const ElementType& truth) {
  if (truth.code == result.type.code) return;
  const bool is_wider = truth.is_float && result.type.code != GPUHOST_BOOL &&
                        (result.type.is_float ? truth.bytes > result.type.bytes : truth.bytes >= 4);
  if (is_wider) return;
  refuse_reference(result, fmt::format("is of {}, and must be of {} or a wider float type",
                                       truth.name, result.type.name));
}

device::Comparison job_for(const Buffer& got, const Buffer& truth, bool sparse) {
  return {got.region().data, truth.region().data, got.handle.count, got.type, truth.type, sparse};
}

ErrorLevel level_of(const device::Deviation& found) {
  const auto count = static_cast<double>(std::max<std::uint64_t>(found.compared, 1));
  return {found.largest, std::sqrt(found.squares / count)};
}

double scale_of(Reference& truth, bool sparse) {
  if (truth.scale) return *truth.scale;
  const device::Deviation found =
      truth.buffer.memory->compare(job_for(truth.buffer, truth.buffer, sparse));
  const auto count = static_cast<double>(std::max<std::uint64_t>(found.compared, 1));
  return truth.scale.emplace(std::sqrt(found.truth_squares / count));
}

// The yardstick's. Nothing if it tells nothing: it is no narrower than the truth, or it overflowed.
std::optional<ErrorLevel> error_of(const ComparisonRequest& request, device::Comparison job) {
  Reference* yardstick = request.yardstick;
  const Buffer& truth = request.truth.buffer;
  const bool any = (request.tolerance.flags & GPUHOST_COMPARE_ANY_YARDSTICK) != 0;
  if (yardstick == nullptr || (!any && yardstick->buffer.type.code == truth.type.code)) return {};
  if (yardstick->buffer.type.code != job.got_type.code) {
    refuse_reference(truth, "has a yardstick that is not of the result's type");
  }
  if (!yardstick->error || yardstick->error->first != job.truth) {
    job.got = yardstick->buffer.region().data;
    yardstick->error = {job.truth, level_of(truth.memory->compare(job))};
  }
  const ErrorLevel error = yardstick->error->second;
  if (!std::isfinite(error.rms)) return {};
  if (!any && error.rms > std::ldexp(1, device::counting_format(job.got_type).digits - 4)) {
    refuse_reference(truth,
                     fmt::format("is over 6% off when it is computed in {}, so as a yardstick "
                                 "it would pass almost anything; let it add in float",
                                 job.got_type.name));
  }
  return error;
}

std::string show_element(std::uint64_t bits, const ElementType& type, int digits) {
  if (type.is_float) return detail::show(real_value(bits, type), digits);
  return type.is_signed ? std::to_string(whole_value(bits, type)) : std::to_string(bits);
}

// Brings the element's group to the host, and works its gap out again.
detail::WrongElement wrong_element(const Buffer& result, const Buffer& truth,
                                   device::Comparison job, std::uint64_t index) {
  const std::uint64_t at = index % device::group_elements, first = index - at;
  job.count = std::min(device::group_elements, job.count - first);
  const auto fetch = [&](const Buffer& buffer) {
    const std::uint64_t size = buffer.type.bytes;
    return download(*buffer.memory, {buffer.region().data + first * size, job.count * size});
  };
  const std::vector<std::byte> got = fetch(result), expected = fetch(truth);
  job.got = got.data();
  job.truth = expected.data();
  const std::uint64_t truth_bits = element_bits(job.truth, truth.type.bytes, at);
  if (truth.type.is_float && truth_bits == poison_bits(truth.type, 0)) {
    refuse_reference(result, fmt::format("never wrote {}", result.element(index)));
  }
  double squares = 0;
  for (std::uint64_t i = 0; i < job.count; ++i) squares += device::truth_square(job, i);
  const int digits = result.type.bytes == 8 ? 17 : 9;
  const device::Gap gap = device::gap_at(job, at, squares);
  return {index, show_element(element_bits(job.got, result.type.bytes, at), result.type, digits),
          show_element(truth_bits, truth.type, digits),
          std::isfinite(gap.distance) ? detail::show(gap.rounding + job.limit * gap.unit, 3) : ""};
}

std::string describe_mismatch(const ComparisonRequest& request, const device::Comparison& job,
                              const device::Deviation& found) {
  const Buffer &result = request.result, &truth = request.truth.buffer;
  return detail::describe(
      {found.differ, found.compared, wrong_element(result, truth, job, found.first),
       wrong_element(result, truth, job, found.worst)},
      result.name, result.shape);
}

// Poison is everywhere, so the first few elements show it.
bool differs_at_once(const ComparisonRequest& request, device::Comparison job) {
  job.count = std::min<std::uint64_t>(job.count, 1024);
  return request.verdict_only && request.result.memory->compare(job).differ != 0;
}

Verdict compare_as_stated(const ComparisonRequest& request, device::Comparison job) {
  const gpuhost_comparison& tolerance = request.tolerance;
  job.stated = true;
  job.ulps = tolerance.ulps;
  job.relative = tolerance.relative;
  job.absolute = tolerance.absolute;
  // An integer that was rounded from a real may rightly fall either way, very near a tie.
  if ((tolerance.flags & GPUHOST_COMPARE_STATED) == 0) {
    job.relative = 0;
    job.absolute = job.truth_type.is_float ? 0x1p-7 : 0;
  }
  if (differs_at_once(request, job)) return {"an element differs"};
  const device::Deviation found = request.result.memory->compare(job);
  if (found.differ != 0) return {describe_mismatch(request, job, found)};
  return {.tolerance_used = found.largest};
}

Verdict compare_in_ulps(const ComparisonRequest& request, device::Comparison job) {
  job.scale = scale_of(request.truth, job.sparse);
  const ErrorLevel allowed =
      allowance({job.got_type, job.truth_type, std::max<std::uint64_t>(job.count, 1),
                 error_of(request, job), request.tolerance.multiple, request.arithmetic});
  job.limit = allowed.largest;
  if (differs_at_once(request, job)) return {"an element differs"};
  device::Deviation found = request.result.memory->compare(job);
  const ErrorLevel error = level_of(found);
  if (found.differ == 0 && error.rms <= allowed.rms) {
    return {.tolerance_used = std::max(error.largest / allowed.largest, error.rms / allowed.rms)};
  }
  if (found.differ == 0) {
    job.limit = allowed.rms;
    found = request.result.memory->compare(job);
  }
  std::string reason = describe_mismatch(request, job, found);
  if (std::isfinite(error.rms) && error.rms > allowed.rms && found.compared > 1) {
    reason +=
        fmt::format(", with an RMS error {:.3g} times what is allowed", error.rms / allowed.rms);
  }
  return {reason};
}

}  // namespace

Verdict compare_with_reference(const ComparisonRequest& request) {
  const Buffer& result = request.result;
  const gpuhost_comparison& tolerance = request.tolerance;
  require_comparable(result, request.truth.buffer.type);
  for (const double part :
       {tolerance.multiple, tolerance.ulps, tolerance.relative, tolerance.absolute}) {
    if (!std::isfinite(part) || part < 0)
      refuse_reference(result, fmt::format("has a tolerance of {}", part));
  }
  const device::Comparison job = job_for(result, request.truth.buffer, result.is_sparse());
  const bool stated = (tolerance.flags & GPUHOST_COMPARE_STATED) != 0 || !result.type.is_float;
  return stated ? compare_as_stated(request, job) : compare_in_ulps(request, job);
}

}  // namespace gpuhost::worker
