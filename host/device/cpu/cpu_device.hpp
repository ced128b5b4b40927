#pragma once

#include "device/device.hpp"

namespace gpuhost {

DeviceRecord describe_cpu();
std::unique_ptr<Device> open_cpu(ThreadPool& pool);

}  // namespace gpuhost
