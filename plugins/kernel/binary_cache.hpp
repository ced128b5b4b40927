// Compiled programs on disk, by all that they depend on. It is also how a search's compilers hand
// their work to the worker that measures.
#pragma once

#include <memory>

#include "kernel/nvrtc.hpp"

namespace gpuhost::kernel {

// Compiles it unless it is cached. A cache that is damaged or cannot be written only costs time.
// Throws Failure.
std::shared_ptr<const Binary> binary_of(const Program& program);

}  // namespace gpuhost::kernel
