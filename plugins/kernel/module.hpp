// A compiled kernel on the device. All here throw Failure.
#pragma once

#include <cuda.h>

#include <array>
#include <memory>
#include <string>

#include "gpuhost/abi.h"

namespace gpuhost::kernel {

struct Geometry {
  std::array<unsigned, 3> block{1, 1, 1}, grid{1, 1, 1}, cluster{1, 1, 1};
  unsigned shared_bytes = 0;  // dynamic
  bool clustered = false, cooperative = false;
};

class Module {
 public:
  // Refuses a geometry that asks more than the function can have on this device.
  Module(const std::string& cubin, const std::string& function, const Geometry& geometry,
         const gpuhost_device& device);

  // Copies a buffer to the start of a __constant__ variable, in the stream's order.
  void set_symbol(const std::string& lowered, const gpuhost_buffer& buffer, void* stream) const;
  void launch(void** arguments, void* stream) const;

 private:
  int attribute(CUfunction_attribute which) const;

  std::shared_ptr<CUmod_st> module_;
  CUfunction function_ = nullptr;
  Geometry geometry_;
};

void wait_for(void* stream);

}  // namespace gpuhost::kernel
