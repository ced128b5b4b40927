// The values that `gpuhost check` tries in place of a plugin's own.
#pragma once

#include <optional>
#include <vector>

#include "device/patterns.hpp"
#include "protocol/messages.hpp"

namespace gpuhost::worker {

// Whether the trial's values lie outside the range of the fills that they replace.
bool leaves_range(protocol::InputTrial trial);

// The contents for a buffer that would get `fill`; nothing if the request's trial leaves it alone.
std::optional<std::vector<std::byte>> trial_values(const protocol::Request& request,
                                                   const gpuhost_buffer_spec& spec,
                                                   device::Fill fill);

}  // namespace gpuhost::worker
