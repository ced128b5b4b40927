// One configuration of a kernel, as NVRTC is given it.
#pragma once

#include "kernel/kernel_file.hpp"
#include "kernel/nvrtc.hpp"

namespace gpuhost::kernel {

// The places in Program::names. The symbols of `symbols` follow them.
enum { function_name, signature_name, first_symbol_name };

// `symbols` are __constant__ variables. Throws Failure.
Program program_for(const Kernel& kernel, const Scope& scope,
                    const std::vector<std::string>& symbols, std::uint32_t compute_capability);

}  // namespace gpuhost::kernel
