// Compiled kernels on the device. All here throw Failure.
#pragma once

#include <cuda.h>

#include <array>
#include <memory>
#include <string>

#include "gpuhost/abi.h"
#include "kernel/tiling.hpp"

namespace gpuhost::kernel {

struct Geometry {
  std::array<unsigned, 3> block{1, 1, 1}, grid{1, 1, 1}, cluster{1, 1, 1};
  unsigned shared_bytes = 0;  // dynamic
  bool clustered = false, cooperative = false;
};

class Module {
 public:
  // Of a cubin, or of PTX.
  explicit Module(const std::string& image);

  CUfunction find(const std::string& lowered) const;
  // Copies a buffer to the start of a __constant__ variable, in the stream's order.
  void set_symbol(const std::string& lowered, const gpuhost_buffer& buffer, void* stream) const;

 private:
  std::shared_ptr<CUmod_st> module_;
};

// It must not outlive its module.
class Function {
 public:
  // Refuses a geometry that asks more than the function can have on this device.
  Function(CUfunction function, const Geometry& geometry, const gpuhost_device& device);

  void launch(void** arguments, void* stream) const;

 private:
  int attribute(CUfunction_attribute which) const;

  CUfunction function_;
  Geometry geometry_;
};

CUtensorMap encode_tensor_map(const Tiling& tiling, void* address);

void wait_for(void* stream);

}  // namespace gpuhost::kernel
