// What inputs and in-outs start with. Failures are thrown as CaseFailure.
#pragma once

#include <string>

#include "device/patterns.hpp"
#include "results/record.hpp"
#include "tensors/tensor.hpp"

namespace gpuhost::worker {

// For any fill but GPUHOST_FILL_DATA and GPUHOST_FILL_FILE.
device::Fill resolve_fill(const gpuhost_buffer_spec& spec, const ElementType& type,
                          std::uint64_t seed);

// Whether another key would give other values.
bool is_random(const device::Fill& fill);

struct FileContents {
  tensors::Tensor tensor;
  FileRecord record;
};

// For GPUHOST_FILL_FILE. A relative path may start from `folder` or from the working folder.
FileContents read_fill(const gpuhost_buffer_spec& spec, const ElementType& type,
                       const std::string& folder);

}  // namespace gpuhost::worker
