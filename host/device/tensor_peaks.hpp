#pragma once

#include "results/record.hpp"

namespace gpuhost::device {

// Fills in the dense peaks of the card's tensor cores, adding in 32 bits, if its model is known.
void add_tensor_peaks(DeviceRecord& gpu);

}  // namespace gpuhost::device
