// The buffers and values of a kernel file.
#pragma once

#include "kernel/fields.hpp"

namespace gpuhost::kernel {

enum class ArgumentList {
  shared,
  constants,
  own,  // of one kernel: those of the file by name, and values, scratch and tensor maps
};

// `scratch` is what earlier stages have added. Throws ScenarioError.
std::vector<Argument> read_arguments(const Node& list, ArgumentList kind, const KernelFile& file,
                                     const std::vector<Argument>& scratch, const Scope& scope,
                                     Problems& problems);

}  // namespace gpuhost::kernel
