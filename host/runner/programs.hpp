// Finds other programs: compilers, sanitizers and debuggers.
#pragma once

#include <string>

namespace gpuhost {

// The path of `name`, on PATH or in the CUDA toolkit; empty if there is none. A name that holds a
// '/' is a path already.
std::string find_program(const std::string& name);

}  // namespace gpuhost
