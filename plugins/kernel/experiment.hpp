// The callbacks of a kernel file's variant.
#pragma once

#include "kernel/kernel_file.hpp"

namespace gpuhost::kernel {

// What gpuhost_variant.data points to.
struct VariantData {
  const KernelFile& file;
  const Kernel& kernel;
};

void set_callbacks(gpuhost_variant& variant);

}  // namespace gpuhost::kernel
