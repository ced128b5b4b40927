// Follows a GPU's clock through sampling. A card that reaches its power cap slows down, and the
// samples from before and after that are of two different machines.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "results/record.hpp"

namespace gpuhost::worker {

class ClockWatch {
 public:
  // A fall is left out only if `least_samples` came before it.
  ClockWatch(double mhz, std::int64_t least_samples)
      : first_(mhz), last_(mhz), lowest_(mhz), highest_(mhz), least_samples_(least_samples) {}

  // With the clock after so many samples. If it has fallen, returns how many of them to keep.
  std::optional<std::int64_t> read(double mhz, std::int64_t samples) {
    if (mhz < (1 - steady_clock) * highest_ && is_steady() && samples_ >= least_samples_)
      return samples_;
    last_ = mhz;
    lowest_ = std::min(lowest_, mhz);
    highest_ = std::max(highest_, mhz);
    samples_ = samples;
    return std::nullopt;
  }

  // These two are of the samples that are kept.
  bool is_steady() const { return lowest_ >= (1 - steady_clock) * highest_; }
  void describe(Conditions& conditions) const {
    conditions.sm_mhz_before = first_;
    conditions.sm_mhz_after = last_;
    conditions.sm_mhz_lowest = lowest_;
    conditions.sm_mhz_highest = highest_;
  }

 private:
  double first_, last_, lowest_, highest_;
  std::int64_t least_samples_, samples_ = 0;
};

}  // namespace gpuhost::worker
