// One configuration of a unit, as NVRTC is given it.
#pragma once

#include "kernel/kernel_file.hpp"
#include "kernel/nvrtc.hpp"

namespace gpuhost::kernel {

// Its names are each of `functions` followed by its signature, and then `symbols`, which are
// __constant__ variables. It refers to `unit`. Throws Failure.
Program program_for(const Unit& unit, const std::vector<std::string>& functions,
                    const std::vector<std::string>& symbols, const Scope& scope,
                    std::uint32_t compute_capability);

}  // namespace gpuhost::kernel
