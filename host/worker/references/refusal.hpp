// The words for a result that a comparison on the device has refused.
#pragma once

#include <gpuhost/sdk/mismatch.hpp>

#include "worker/buffers/buffer.hpp"

namespace gpuhost::worker {

// Where, how much, and how that compares with the reference's own error.
detail::Refusal describe_refusal(const Buffer& result, const Buffer& truth,
                                 const device::Deviation& found, bool has_yardstick);

}  // namespace gpuhost::worker
