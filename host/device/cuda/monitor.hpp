#pragma once

#include <memory>

#include "results/record.hpp"

namespace gpuhost::device {

// A GPU's state, from NVML. It only reads.
class Monitor {
 public:
  // Throws Unavailable.
  explicit Monitor(const DeviceRecord& gpu);
  ~Monitor();

  // This process must have a context on the GPU.
  void read(Conditions& conditions) const;

  // Since the driver was loaded; NaN if the card does not count. It takes milliseconds.
  double joules() const;
  // 0 if the card does not say.
  double sm_mhz() const;
  // Whether that is holding its clock down now.
  bool is_at_power_cap() const;

 private:
  struct Api;
  std::unique_ptr<Api> api_;
  bool mps_;
  void* device_ = nullptr;
  void* card_ = nullptr;  // the same, but for a MIG slice, which has no clocks or sensors
};

}  // namespace gpuhost::device
