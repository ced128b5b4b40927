// NVRTC takes all of a source for device code, so it refuses a main, a launcher or a timer.
#pragma once

#include <string>
#include <vector>

namespace gpuhost::kernel {

// The texts, with spaces in place of each declaration at namespace scope that is not marked for the
// device, and that neither `wanted` nor any other that is kept names. Directives stay.
std::vector<std::string> without_host_code(const std::vector<std::string>& texts,
                                           const std::string& wanted);

}  // namespace gpuhost::kernel
