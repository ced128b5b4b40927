// One configuration of a unit, as NVRTC is given it.
//
// A source that was written for nvcc should compile as it is. NVRTC has no standard library and no
// host compiler, so these stand in for them:
// - prelude.hpp: the names that nvcc gives with no include, such as uint, INT_MAX and std::exp;
// - system_headers.hpp: the headers of the system and of the toolkit;
// - host_code.hpp: a second attempt, without the host code, if the source does not compile whole.
//
// Each tunable is a macro, unless the kernel's name passes it to a template parameter of the same
// name. The toolkit's headers do not see these macros, and nor does the reference.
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
