#include "worker/references/noise_estimate.hpp"

#include <algorithm>
#include <cmath>

namespace gpuhost::worker {
namespace {

using Step = device::NoisePass::Step;

// With no wider truth to set it against, a reference's own error is found as Moré and Wild (2011)
// find a function's noise: along a line of inputs, a fourth difference takes away all that is
// smooth, and leaves √70 times the rounding error. The line must be long enough for a long sum to
// round otherwise at each point.
constexpr int line_factors[] = {-2, -1, 1, 2};
double line_weight(int factor) { return std::abs(factor) == 2 ? 1 : -4; }
double line_amplitude(int digits) {
  return digits < 24 ? amplitude_for(digits) : digits == 24 ? 0x1p-10 : 0x1p-32;
}

// If those first runs show sizes that depend on the signs, one that is small may stay so for
// several.
constexpr std::uint64_t first_signs = 4, most_signs = 24;

// The largest of fewer errors says too little about the tail of their distribution.
constexpr std::uint64_t elements_for_tail = 4096;

std::vector<Probe> probes_for(const NoiseBasis& basis) {
  using enum Probe::Kind;
  const device::References& references = basis.references;
  std::vector<Probe> probes;
  for (const std::uint64_t number : {0, 1})
    probes.push_back({noise, number, 1, amplitude_for(basis.digits)});
  if (basis.tf32) probes.push_back({tf32});
  if (references.truth_type.code == references.type.code && references.type.bytes > 1) {
    for (const int factor : line_factors)
      probes.push_back({line, 0, factor, line_amplitude(references.type.format().digits)});
  }
  for (std::uint64_t number = 0; number < first_signs; ++number) probes.push_back({signs, number});
  return probes;
}

device::Allocation zeros(CaseMemory& case_memory, device::Memory& memory, std::uint64_t bytes) {
  device::Allocation allocation = case_memory.allocate_apart(memory, bytes);
  memory.set_pattern(allocation.region, 0);
  return allocation;
}

}  // namespace

NoiseEstimate::NoiseEstimate(device::Memory& memory, const NoiseBasis& basis)
    : memory_(memory), basis_(basis) {
  if (basis.references.truth_type.is_float) survey_ = pass({Step::survey});
  if (basis.references.type.is_float) probes_ = probes_for(basis);
  map_.typical_size = survey_.size.level();
}

bool NoiseEstimate::is_for(const NoiseBasis& basis) const {
  const device::References &ours = basis_.references, &theirs = basis.references;
  return ours.yardstick == theirs.yardstick && ours.type.code == theirs.type.code &&
         ours.sparse == theirs.sparse && ours.groups == theirs.groups &&
         basis_.digits == basis.digits && basis_.tf32 == basis.tf32;
}

bool NoiseEstimate::is_only_noise() const {
  return is_far_off() && survey_.error.level() > survey_.size.level() + 4 * device::octave;
}

void NoiseEstimate::trust_yardstick() { map_.least = device::value_of(survey_.error.deviation()); }

std::optional<Probe> NoiseEstimate::next_probe() const {
  return taken_ < probes_.size() ? std::optional(probes_[taken_]) : std::nullopt;
}

device::NoiseTotals NoiseEstimate::pass(device::NoisePass job) {
  job.references = basis_.references;
  job.noise = map_;
  job.stretches = basis_.references.groups.gathered(device::stretch_groups);
  return memory_.estimate(job);
}

void NoiseEstimate::take(const Run& run, CaseMemory& case_memory) {
  const Probe probe = probes_.at(taken_);
  if (probe.kind == Probe::Kind::noise) {
    take_jittered(run, case_memory);
  } else if (probe.kind != Probe::Kind::signs) {
    take_error(probe, run, case_memory);
  } else if (run.values != nullptr) {
    const bool has_grown =
        pass({.step = Step::flipped, .run = run.values->region().data}).grown != 0;
    while (has_grown && probes_.back().number + 1 < most_signs)
      probes_.push_back({Probe::Kind::signs, probes_.back().number + 1});
    pass({Step::spread});
  }
  ++taken_;
}

void NoiseEstimate::take_jittered(const Run& run, CaseMemory& case_memory) {
  const device::Partition& groups = basis_.references.groups;
  if (!groups_.owner) {
    terms_ = zeros(case_memory, memory_, groups[groups.count() - 1].last);
    groups_ = zeros(case_memory, memory_, groups.count() * sizeof(device::GroupNoise));
    map_.terms = reinterpret_cast<std::uint8_t*>(terms_.region.data);
    map_.groups = reinterpret_cast<device::GroupNoise*>(groups_.region.data);
  }
  if (run.values != nullptr && run.jitter > 0)
    pass({.step = Step::jittered, .run = run.values->region().data, .factor = run.jitter});
  map_.still = false;
  device::NoiseTotals pooled = pass({Step::pool});
  if (pooled.condition.count == 0) {
    map_.still = true;
    pooled = pass({Step::pool});
  }
  map_.typical_terms = pooled.terms.level();
  if (pooled.condition.count != 0) condition_ = pooled.condition.level();
  pass({Step::spread});
  if (basis_.references.yardstick == nullptr) return;
  map_.typical_own = map_.high_own = 0;
  worst_error_.reset();
  find_own({Step::own});
  yardstick_error_ = map_.typical_own;
}

void NoiseEstimate::take_error(const Probe& probe, const Run& run, CaseMemory& case_memory) {
  const bool is_line = probe.kind == Probe::Kind::line;
  if (run.values == nullptr) {
    errors_ = {};
  } else if (!is_line || probe.factor == line_factors[0]) {
    errors_ = zeros(case_memory, memory_, run.values->region().bytes);
  }
  if (!errors_.owner) return;
  pass({.step = Step::accumulate,
        .run = run.values->region().data,
        .errors = errors_.region.data,
        .factor = is_line ? line_weight(probe.factor) : 1});
  if (is_line && probe.factor != std::end(line_factors)[-1]) return;

  find_own({.step = is_line ? Step::roughness : Step::own,
            .errors = errors_.region.data,
            .factor = is_line ? 1 / std::sqrt(70.0) : 1});
  errors_ = {};
}

void NoiseEstimate::find_own(const device::NoisePass& job) {
  const device::NoiseTotals found = pass(job);
  if (found.own.count == 0) return;
  const auto groups = static_cast<double>(found.own.count);
  const double mean = static_cast<double>(found.own.sum) / groups - device::level_of_one;
  const double deviation = std::sqrt(std::max(found.own_squares / groups - mean * mean, 0.0));
  // One error or two may be far under the usual by chance. A narrow type has no digits to spare.
  const auto chance = basis_.references.type.bytes >= 4 ? 4 / found.own_elements : 0;
  const device::Level typical = found.own.level() + static_cast<int>(chance) * device::octave;
  map_.typical_own = std::max(map_.typical_own, typical);
  map_.high_own = std::max(map_.high_own, typical + static_cast<int>(2 * deviation));
  if (found.own_elements >= elements_for_tail)
    worst_error_ = std::max(worst_error_.value_or(0), device::value_of(found.worst_own));
}

}  // namespace gpuhost::worker
