// What rounding does to one reference. It starts with each element's own rounding, and grows by a
// run at a time, for as long as a result is not explained. It is kept with the reference.
#pragma once

#include <optional>
#include <vector>

#include "worker/buffers/buffer.hpp"
#include "worker/buffers/case_memory.hpp"
#include "worker/references/probe.hpp"

namespace gpuhost::worker {

struct NoiseBasis {
  device::References references;
  int digits;         // of the coarsest arithmetic behind the result
  bool tf32 = false;  // the reference can be run with its operands in it
};

// Failures are thrown as CaseFailure.
class NoiseEstimate {
 public:
  NoiseEstimate(device::Memory& memory, const NoiseBasis& basis);

  bool is_for(const NoiseBasis& basis) const;
  // Nothing once every run has been made.
  std::optional<Probe> next_probe() const;
  void take(const Run& run, CaseMemory& case_memory);

  const device::NoiseMap& map() const { return map_; }
  const device::NoiseTotals& survey() const { return survey_; }
  // The usual size of an element's terms over its own: under 1 for a long sum of one sign.
  double condition() const { return device::value_of(condition_); }
  // The reference's own error in roundings: by its yardstick, and by all that is known.
  double yardstick_error() const { return device::value_of(yardstick_error_); }
  double own_error() const { return device::value_of(map_.typical_own); }
  // The largest such error, if enough elements have shown it.
  std::optional<double> worst_error() const { return worst_error_; }

  // Whether the yardstick misses most elements by over 6%; and whether that is since the result is
  // zero but for noise.
  bool is_far_off() const { return 2 * survey_.far_off > survey_.written; }
  bool is_only_noise() const;
  // Takes a yardstick that is far off at its word.
  void trust_yardstick();

  // A search for jumps has found none, so that another need not look.
  bool is_smooth = false;

 private:
  device::NoiseTotals pass(device::NoisePass job);
  void take_jittered(const Run& run, CaseMemory& case_memory);
  void take_error(const Probe& probe, const Run& run, CaseMemory& case_memory);
  void find_own(const device::NoisePass& job);

  device::Memory& memory_;
  NoiseBasis basis_;
  std::vector<Probe> probes_;
  std::size_t taken_ = 0;
  device::NoiseTotals survey_;
  device::NoiseMap map_;
  device::Level condition_ = device::level_of_one, yardstick_error_ = 0;
  std::optional<double> worst_error_;
  device::Allocation terms_, groups_, errors_;
};

}  // namespace gpuhost::worker
