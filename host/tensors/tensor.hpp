// Arrays in the files that NumPy and PyTorch save. Failures are thrown as InputError.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/element_types.hpp"

namespace gpuhost::tensors {

using Shape = std::vector<std::uint64_t>;

// "[64, 128]"
std::string show_shape(const Shape& shape);

struct Tensor {
  Shape shape;
  std::string bytes;  // little-endian, with the last axis varying fastest
};

// Which tensor of a .safetensors file to take.
struct TensorName {
  std::string name;
  bool required = false;  // if not, a file's only tensor will do
};

// Reads a .npy or a .safetensors file, whose elements must be of `type`. NumPy has no bf16 or 8-bit
// floats, so f32 serves for those if every value fits exactly.
// It may take `most_bytes` of memory.
Tensor read_tensor(const std::string& path, const TensorName& name, const ElementType& type,
                   std::uint64_t most_bytes = UINT64_MAX);

// Types that NumPy lacks are written as f32.
void write_npy(const std::string& path, const ElementType& type, const Shape& shape,
               const void* data);

}  // namespace gpuhost::tensors
