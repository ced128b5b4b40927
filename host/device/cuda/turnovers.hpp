// Makes turnovers (see Turnover) on the plugin's stream. The cache work that ends one takes long
// enough for the host to read the verdict and queue the next launch, so the device never waits for
// it.
#pragma once

#include "device/cuda/gpu_memory.hpp"
#include "device/cuda/l2_cache.hpp"

namespace gpuhost::device {

class Turnovers {
 public:
  Turnovers(const Context& context, const GpuAttributes& gpu, const L2Cache& l2);

  // Whether its kernels can take so many regions.
  static bool fits(const Turnover& turnover);
  // Queues the digest, right behind the launch.
  void begin(const Turnover& turnover);
  // Queues the rest, and waits for the digest and the writes. False if the digest was another.
  bool finish(const Turnover& turnover);

 private:
  const Context& context_;
  const L2Cache& l2_;
  GpuMemory memory_;
  Allocation state_;
};

}  // namespace gpuhost::device
