// NVRTC takes all of a source for device code, so it refuses a main, a launcher or a timer. This
// finds such host code without preprocessing, and only at namespace scope. The source must put what
// it misses under #ifndef __CUDACC_RTC__: for example, a __host__ member of a kernel's class.
#pragma once

#include <string>
#include <vector>

namespace gpuhost::kernel {

// The texts, with their host code blanked out, so that line numbers hold. A declaration is kept if
// it is marked for the device, or if `wanted` or a kept declaration names it. Directives stay.
std::vector<std::string> without_host_code(const std::vector<std::string>& texts,
                                           const std::string& wanted);

}  // namespace gpuhost::kernel
