// An array that lies in memory by strides. The CPU and the GPU compile this same code.
#pragma once

#include <cstdint>

#include "core/element_types.hpp"

namespace gpuhost::device {

struct Strided {
  void* data;  // the first element
  std::uint64_t count;
  std::uint32_t element_bytes;
  std::uint32_t rank = 0;  // 0 if the elements simply follow one another
  std::uint64_t shape[GPUHOST_MAX_RANK] = {};
  std::int64_t strides[GPUHOST_MAX_RANK] = {};  // in elements

  // `index` counts with the last axis fastest.
  GPUHOST_ANYWHERE void* at(std::uint64_t index) const {
    auto offset = static_cast<std::int64_t>(rank == 0 ? index : 0);
    for (std::uint32_t axis = rank; axis-- > 0; index /= shape[axis]) {
      offset += static_cast<std::int64_t>(index % shape[axis]) * strides[axis];
    }
    return static_cast<char*>(data) + offset * element_bytes;
  }
  GPUHOST_ANYWHERE std::uint64_t bits(std::uint64_t index) const {
    return element_bits(at(index), element_bytes, 0);
  }
};

// A copy from one array to another of the same size; or with no `from.data`, of `bits` to all.
struct StridedCopy {
  Strided to, from;
  std::uint64_t bits = 0;

  GPUHOST_ANYWHERE void copy(std::uint64_t index) const {
    set_element_bits(to.at(index), to.element_bytes, 0,
                     from.data != nullptr ? from.bits(index) : bits);
  }
};

}  // namespace gpuhost::device
