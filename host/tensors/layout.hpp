// What a file's header says of an array in it. Failures are thrown as InputError, without the path.
#pragma once

#include "core/open_file.hpp"
#include "tensors/tensor.hpp"

namespace gpuhost::tensors {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct Layout {
  const ElementType* type = nullptr;
  Shape shape;
  std::uint64_t offset = 0, bytes = 0;
  bool big_endian = false, column_major = false;
};

// Bytes that NumPy stored with no type are taken for `wanted`, if ml_dtypes saves that so.
Layout read_npy_layout(const OpenFile& file, const ElementType& wanted);
Layout read_safetensors_layout(const OpenFile& file, const TensorName& name);

bool numpy_lacks(const ElementType& type);

// The text of a header whose length stands, in `length_bytes` little-endian bytes, at `offset`.
std::string read_header(const OpenFile& file, std::uint64_t offset, std::uint64_t length_bytes);

}  // namespace gpuhost::tensors
