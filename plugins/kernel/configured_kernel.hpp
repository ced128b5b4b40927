// A kernel at one case's values: its code, its geometry and its scalars. It needs no device. All
// here throw Failure.
#pragma once

#include "kernel/binary_cache.hpp"
#include "kernel/kernel_file.hpp"
#include "kernel/module.hpp"
#include "kernel/values.hpp"

namespace gpuhost::kernel {

struct ConfiguredUnit {
  std::shared_ptr<const Binary> binary;
  std::map<std::string, std::string> symbols;  // the lowered name of each constant that it holds
};

struct ConfiguredStage {
  const Stage& stage;
  Geometry geometry;
  std::vector<std::uint64_t> words;  // for each argument: a value's bits, or room for an address
  std::map<std::size_t, Tiling> tilings;  // by the argument's place
  std::string lowered;
};

struct ConfiguredKernel {
  // Compiles it, and refuses arguments that do not match.
  ConfiguredKernel(const gpuhost_host& host, const KernelFile& file, const Kernel& kernel);

  // The same for two that launch the same work.
  std::uint64_t code() const;

  Scope scope;
  std::vector<ConfiguredUnit> units;
  std::vector<ConfiguredStage> stages;
};

// Names the stage in any Failure, if it is one of several.
void in_stage(const Stage& stage, std::size_t stage_count, const std::function<void()>& body);

}  // namespace gpuhost::kernel
