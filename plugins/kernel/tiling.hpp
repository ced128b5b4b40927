// A tensor map at one case's values, but for its buffer's address.
#pragma once

#include <cuda.h>

#include "kernel/kernel_file.hpp"

namespace gpuhost::kernel {

// In the driver's order: the axis that varies fastest comes first.
struct Tiling {
  CUtensorMapDataType type{};
  std::vector<cuuint64_t> extents;
  std::vector<cuuint64_t> strides;  // in bytes, from the second axis on; the last is the whole size
  std::vector<cuuint32_t> box;
  CUtensorMapSwizzle swizzle{};
};

// Throws Failure, with the reason, for a map that the driver would refuse without giving one.
Tiling tiling_of(const Argument& map, const Scope& scope, const gpuhost_device& device);

}  // namespace gpuhost::kernel
