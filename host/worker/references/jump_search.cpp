#include "worker/references/jump_search.hpp"

#include <algorithm>

namespace gpuhost::worker {
namespace {

// The first runs show how often the reference jumps, and so whether more could explain the result.
constexpr std::uint64_t first_fine_runs = 4, first_runs = 10;
// The search goes on for this many runs, and for longer while they explain further elements.
constexpr std::uint64_t patience = 48, most_runs = 1024;

}  // namespace

JumpSearch::JumpSearch(const Buffer& result, int digits, CaseMemory& case_memory)
    : result_(result),
      digits_(digits),
      marks_(case_memory.allocate_apart(*result.memory, result.handle.count)) {
  result.memory->set_pattern(marks_.region, 0);
}

// Coarse runs round as the problem's narrowest type does. Fine ones round as f32 does, and so break
// exact ties without stirring up their neighbours.
bool JumpSearch::is_coarse() const {
  return runs_ < first_runs ? runs_ >= first_fine_runs : runs_ / 2 % 2 == 1;
}

// Runs come in pairs of opposite shifts, so that one of the two crosses a boundary that is near.
Probe JumpSearch::next_probe() const {
  return {Probe::Kind::jump, runs_ / 2, runs_ % 2 == 0 ? 1 : -1,
          amplitude_for(is_coarse() ? digits_ : std::max(digits_, 24))};
}

void JumpSearch::take(const Run& run, const device::Comparison& comparison, double condition) {
  device::Jumps found;
  if (run.values != nullptr) {
    device::JumpSearch job{comparison, run.values->region().data,
                           run.jitter * std::max(condition, 1.0)};
    const std::vector<std::uint64_t> shape =
        result_.shape.empty() ? std::vector{result_.handle.count} : result_.shape;
    job.rank = shape.size();
    std::ranges::copy(shape, job.shape);
    found = result_.memory->search(job);
  }
  if (runs_ < first_runs && is_coarse()) jumped_.push_back(found.jumped);
  has_jumped_ = has_jumped_ || found.jumped != 0;
  ++runs_;
  if (found.landed != 0) last_gain_ = runs_;
}

// Exact ties aside, a right result strays less often than the runs do, and only where the truth is
// so near a jump that they nearly all find it. One that truncates, or whose scale is 1% off, does
// neither. Where jumps are rare, how their number differs between runs says what one more may
// bring.
bool JumpSearch::has_hope(const device::Deviation& left) {
  const bool is_quantized = !result_.type.is_float || result_.type.bytes == 1;
  if (runs_ == first_fine_runs && is_quantized) untied_ = left.unmoved;
  if (runs_ < first_runs) return true;
  const auto [fewest, most] = std::ranges::minmax(jumped_);
  const std::uint64_t chance = most - fewest + left.own_differ;
  if (runs_ == first_runs &&
      (untied_ > fewest / 2 + 2 * chance || left.unmoved > fewest / 16 + chance)) {
    return false;
  }
  return runs_ < std::min(patience + 2 * last_gain_, most_runs);
}

}  // namespace gpuhost::worker
