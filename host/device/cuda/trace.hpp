// The GPU's own record of what it ran, from CUPTI.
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
  // The second gives the most that was allocated at once since the watch began, less what was
  // freed.
  void watch_memory(bool on);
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
