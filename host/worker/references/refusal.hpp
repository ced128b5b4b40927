// The words for a result that a comparison on the device has refused.
#pragma once

#include <string>

#include "worker/buffers/buffer.hpp"

namespace gpuhost::worker {

// A reason for GPUHOST_WRONG: where, how much, and how that compares with the reference's own
// error.
std::string describe_refusal(const Buffer& result, const Buffer& truth,
                             const device::Deviation& found, bool has_yardstick);

}  // namespace gpuhost::worker
