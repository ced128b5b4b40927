// Checks a kernel's parameters against the arguments that it will be given. NVRTC has no
// reflection, so a variable template is instantiated on the parameters' types and sizes, and its
// mangled name is read.
#pragma once

#include "kernel/kernel_file.hpp"

namespace gpuhost::kernel {

// To follow the source.
extern const char* const signature_source;

// What to ask the compiler for the lowered name of.
std::string signature_expression(const std::string& function);

// How the arguments do not match the lowered name's parameters. Empty if they do.
std::string mismatch(const std::string& lowered, const std::vector<Argument>& arguments);

}  // namespace gpuhost::kernel
