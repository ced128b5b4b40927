// What follows from the work that a case declares.
#pragma once

#include <string>

#include "worker/buffers/buffers.hpp"
#include "worker/references/allowance.hpp"

namespace gpuhost::worker {

// The record's name for the peak that applies; empty if none does. Work that names no type is taken
// to be of its largest input's.
std::string flop_type_of(const gpuhost_work& work, const Buffers& buffers);

// `terms` is what a comparison says, which serves where no FLOPs are declared.
Arithmetic arithmetic_of(const gpuhost_work& work, std::uint32_t terms, const Buffers& buffers,
                         const DeviceRecord& device);

}  // namespace gpuhost::worker
