// The three GPU timers.
#pragma once

#include "device/cuda/context.hpp"
#include "device/cuda/trace.hpp"
#include "device/cuda/turnovers.hpp"
#include "device/device.hpp"

namespace gpuhost::device {

struct Instruments {
  const Context& context;
  Trace* trace;  // may be null for the events and graph timers
  Turnovers& turnovers;
  Cache cache;
};

// The stopwatch leaves tick_ns and floor_ns to the caller's `finish`, which it calls last in
// describe().
std::unique_ptr<Stopwatch> make_stopwatch(Timer timer, const Instruments& instruments,
                                          std::function<void(Timing&)> finish);

}  // namespace gpuhost::device
