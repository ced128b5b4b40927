// A kernel file's numbers at one case's values. All here throw Failure.
#pragma once

#include "kernel/kernel_file.hpp"

namespace gpuhost::kernel {

std::int64_t whole(const tuning::Expression& expression, const Scope& scope);
double real(const Number& number, const Scope& scope);
std::vector<std::uint64_t> shape_of(const Argument& buffer, const Scope& scope);

}  // namespace gpuhost::kernel
