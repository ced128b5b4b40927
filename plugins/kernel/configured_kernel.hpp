// A kernel at one case's values: its code, its geometry and its scalars. It needs no device. All
// here throw Failure.
#pragma once

#include "kernel/binary_cache.hpp"
#include "kernel/kernel_file.hpp"
#include "kernel/module.hpp"

namespace gpuhost::kernel {

std::int64_t whole(const tuning::Expression& expression, const Scope& scope);
double real(const Number& number, const Scope& scope);
std::vector<std::uint64_t> shape_of(const Argument& buffer, const Scope& scope);

struct ConfiguredKernel {
  // Compiles it, and refuses arguments that do not match.
  ConfiguredKernel(const gpuhost_host& host, const KernelFile& file, const Kernel& described);

  // The same for two that launch the same work.
  std::uint64_t code() const;

  const Kernel& kernel;
  Scope scope;
  Geometry geometry;
  std::vector<std::uint64_t> words;  // for each argument: a value's bits, or room for an address
  std::vector<std::string> symbols;  // the constants that are not among its arguments
  std::shared_ptr<const Binary> binary;
};

}  // namespace gpuhost::kernel
