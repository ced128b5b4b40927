// The three GPU timers.
#pragma once

#include <utility>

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

std::unique_ptr<Stopwatch> make_trace_stopwatch(const Instruments& instruments,
                                                std::function<void(Timing&)> finish);
std::unique_ptr<Stopwatch> make_event_stopwatch(Timer timer, const Instruments& instruments,
                                                std::function<void(Timing&)> finish);

// The stopwatch leaves tick_ns and floor_ns to the caller's `finish`, which it calls last in
// describe().
inline std::unique_ptr<Stopwatch> make_stopwatch(Timer timer, const Instruments& instruments,
                                                 std::function<void(Timing&)> finish) {
  return timer == Timer::trace ? make_trace_stopwatch(instruments, std::move(finish))
                               : make_event_stopwatch(timer, instruments, std::move(finish));
}

}  // namespace gpuhost::device
