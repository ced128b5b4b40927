#pragma once

#include "device/cpu/thread_pool.hpp"
#include "device/meter.hpp"

namespace gpuhost::device {

// The monotonic clock, and the heap's size.
class CpuMeter : public Meter {
 public:
  explicit CpuMeter(ThreadPool& pool) : pool_(pool) {}

  std::unique_ptr<Stopwatch> stopwatch(Timer timer, Cache cache) override;
  std::int64_t allocated_bytes() override;

 private:
  ThreadPool& pool_;
};

}  // namespace gpuhost::device
