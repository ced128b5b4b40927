// Compiled programs on disk, in $XDG_CACHE_HOME/gpuhost/kernels, which nothing prunes. The key
// covers NVRTC itself, the source, the options, and the contents of each of the user's headers that
// NVRTC says it reads. The cache is also how a search's compilers hand their work to the worker
// that measures.
#pragma once

#include <memory>

#include "kernel/nvrtc.hpp"

namespace gpuhost::kernel {

// Compiles it unless it is cached. A cache that is damaged or cannot be written only costs time.
// Throws Failure.
std::shared_ptr<const Binary> binary_of(const Program& program);

}  // namespace gpuhost::kernel
