// The GPU's own record of what it ran, from CUPTI. Recording can be paused, but CUPTI is never shut
// down, since a graph that has run under it would then fail to launch. What it goes on adding to
// the host's time is measured once, as it starts (overheads.hpp).
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "device/cuda/context.hpp"
#include "device/cuda/driver_calls.hpp"
#include "device/traced_launch.hpp"

namespace gpuhost::device {

// At most one may exist in a process.
class Trace {
 public:
  // Throws Unavailable, unless CUPTI starts and records a kernel on `context`.
  explicit Trace(const Context& context);
  ~Trace();

  void record(bool on);
  bool is_recording() const { return recording_; }
  // Stops recording, and drops all that has not been collected.
  void stop();
  DriverCalls& driver_calls() { return driver_calls_; }
  // The launches since the last call. The device must be idle.
  std::vector<TracedLaunch> collect();
  // Device memory allocated, and not yet freed, since the first call.
  std::int64_t allocated_bytes();
  // Starts or ends a watch on the device's allocations.
  void watch_memory(bool on);
  // The most that was held at once since the watch began, beyond what it found.
  std::uint64_t peak_bytes();

 private:
  struct Api;
  void flush();
  std::vector<Operation> take_operations();
  bool records_a_kernel(const Context& context);

  std::unique_ptr<Api> api_;
  DriverCalls driver_calls_;
  std::uint32_t utility_stream_ = 0;  // as CUPTI numbers it
  bool recording_ = false;
  bool counts_leaks_ = false, watching_memory_ = false;
};

}  // namespace gpuhost::device
