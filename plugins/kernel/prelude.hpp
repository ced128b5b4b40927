// What nvcc gives a source from the C and C++ libraries, and NVRTC does not: uint, int64_t,
// INT_MAX, FLT_MAX, M_PI, std::exp, std::max and their like. It is all C++14, and quick to compile.
#pragma once

#include <string>

#include "kernel/vocabulary.hpp"

namespace gpuhost::kernel {

// To come before the source. It leaves out each name that the source declares in another way.
std::string prelude_for(const Vocabulary& vocabulary);

// All of <cstdint>'s types, and all of <cmath>'s functions. Either may follow the prelude.
std::string integer_types();
std::string math_functions();

}  // namespace gpuhost::kernel
