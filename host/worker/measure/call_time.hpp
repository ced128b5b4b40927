// What a caller pays for a launch on a GPU: the time for each call in a loop, and the memory.
#pragma once

#include "worker/measure/sampling.hpp"

namespace gpuhost::worker {

struct CallCost {
  double call_ns = 0;
  std::int64_t launches = 0;
  Checked checked = Checked::every_launch;
  std::optional<std::uint64_t> peak_bytes;
};

// Of a case that has been `sampled`; nothing on the CPU. Throws CaseFailure.
std::optional<CallCost> measure_calls(Launcher& launcher, const Measurement& sampled,
                                      bool stays_in_stream);

}  // namespace gpuhost::worker
