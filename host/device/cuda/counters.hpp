#pragma once

#include "device/cuda/context.hpp"
#include "device/device.hpp"

namespace gpuhost::device {

// Hardware counters, through CUPTI's range profiler. A card can count only a few at once, so each
// reading takes several checked launches. Throws Unavailable.
class Counters {
 public:
  // `named` are metrics as ncu names them, read beside the standard ones.
  Counters(const Context& context, const std::vector<std::string>& named);
  ~Counters();

  std::vector<Metric> read(const LaunchSteps& steps);
  // The metrics that this card does not have.
  std::vector<std::string> unknown() const;

 private:
  struct Profiler;
  std::vector<std::string> named_;
  std::unique_ptr<Profiler> whole_launch_;
  std::unique_ptr<Profiler> each_kernel_;  // null unless a named metric depends on time
};

}  // namespace gpuhost::device
