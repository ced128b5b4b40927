#pragma once

#include "device/cuda/context.hpp"
#include "device/cuda/monitor.hpp"
#include "device/meter.hpp"

namespace gpuhost::device {

// See Meter::sustained_load. `monitor` is null if there is no NVML.
std::unique_ptr<LoadInstrument> make_sustained_load(const Context& context, const Monitor* monitor,
                                                    double call_ns, int batch, LoadPlan plan,
                                                    std::vector<std::string>& warnings);

}  // namespace gpuhost::device
