#pragma once

#include "results/record.hpp"

namespace gpuhost {

// Needs no context, so it is quick.
DeviceRecord describe_gpu(int ordinal);

}  // namespace gpuhost
