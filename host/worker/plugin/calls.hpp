// What an interpreter offers beyond the ABI, and what it reports of calls that follow one another.
#pragma once

#include <cstdint>

#include "gpuhost/abi.h"

namespace gpuhost::worker {

struct CallReport {
  double host_ns = 0;  // inside the calls
  // An interpreter sets the rest, for a call whose memory is watched.
  std::int64_t peak_bytes = 0;     // the most that its allocators had handed out; -1 if unknown
  std::int64_t pooled_bytes = 0;   // what they took from the driver to do so
  std::int64_t orders_itself = 0;  // nonzero if its library orders its work across streams
};

struct InterpreterHooks {
  // It makes the calls itself, since a callback for each would be in their time.
  gpuhost_status (*loop)(std::int64_t calls, bool watched, CallReport* report) = nullptr;
  // If a launch is a backward pass: the untimed forward pass that each one needs.
  gpuhost_status (*forward_pass)() = nullptr;
  gpuhost_status (*dry_run)() = nullptr;
};

}  // namespace gpuhost::worker
