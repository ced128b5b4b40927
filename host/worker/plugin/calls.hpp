// What an interpreter offers beyond the ABI, and what it reports of calls that follow one another.
#pragma once

#include <cstdint>

#include "gpuhost/abi.h"

namespace gpuhost::worker {

struct CallReport {
  double host_ns = 0;  // inside the calls
  // An interpreter sets these for a call that is watched: the most that its libraries' allocators
  // had handed out at once, or -1 if that is not known; and what they took from the driver to do
  // so.
  std::int64_t peak_bytes = 0, pooled_bytes = 0;
  // And this, if they order their own work, on whatever streams it runs.
  std::int64_t orders_itself = 0;
};

struct InterpreterHooks {
  // It makes the calls itself, since a callback for each would be in their time.
  gpuhost_status (*loop)(std::int64_t calls, bool watched, CallReport* report) = nullptr;
  // If a launch is a backward pass: the untimed forward pass that each one needs.
  gpuhost_status (*forward_pass)() = nullptr;
  gpuhost_status (*dry_run)() = nullptr;
};

}  // namespace gpuhost::worker
