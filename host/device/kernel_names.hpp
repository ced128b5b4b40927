// Short names for a launch's kernels, which still tell them apart.
#pragma once

#include <vector>

#include "results/outcome.hpp"

namespace gpuhost::device {

// Replaces each mangled name by the one that its author wrote. A kernel's `detail` is words of its
// full name that say what it does, and that others of its name lack.
void name_kernels(std::vector<KernelRecord>& kernels);

}  // namespace gpuhost::device
