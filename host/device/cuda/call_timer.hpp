#pragma once

#include "device/cuda/overheads.hpp"
#include "device/cuda/trace.hpp"
#include "device/meter.hpp"

namespace gpuhost::device {

// `trace` is null if there is no CUPTI, and adds `tracer_ns` to the enqueueing of each kernel.
std::unique_ptr<CallTimer> make_call_timer(const Context& context, Trace* trace,
                                           const EventOverheads& overheads, double tracer_ns);

}  // namespace gpuhost::device
