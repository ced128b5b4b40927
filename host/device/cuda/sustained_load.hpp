#pragma once

#include "device/cuda/context.hpp"
#include "device/cuda/monitor.hpp"
#include "device/device.hpp"

namespace gpuhost::device {

// See Device::sustain. `monitor` is null if there is no NVML.
SustainedLoad run_sustained_load(const Context& context, const Monitor* monitor,
                                 const Replay& replay, double launch_ns, double budget_ns);

}  // namespace gpuhost::device
