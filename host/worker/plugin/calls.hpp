// Calls of a plugin's launch that follow one another, as a caller's loop would make them.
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

// An interpreter makes the calls itself, since a callback for each would be in their time.
using InterpretersLoop = gpuhost_status (*)(std::int64_t calls, bool watched, CallReport* report);

}  // namespace gpuhost::worker
