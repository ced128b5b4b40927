// What the instruments themselves cost, found with empty kernels so that it can be taken off.
#pragma once

#include "device/cuda/context.hpp"

namespace gpuhost::device {

// What two events read, behind the gate and with no tracing.
struct EventOverheads {
  double alone_ns = 0;
  double around_kernel_ns = 0;  // an empty one
};

EventOverheads measure_event_overheads(const Context& context);

// The host's time to enqueue a kernel. Once CUPTI has started, that is about a third longer for as
// long as the process lasts, whether or not it is tracing.
double measure_enqueue_ns(const Context& context);

}  // namespace gpuhost::device
