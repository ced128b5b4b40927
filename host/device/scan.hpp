// A search of an array for elements by their bits. The CPU and the GPU compile this same code, so
// the CPU's tests cover what the GPU decides.
#pragma once

#include <cstdint>

#include "core/element_types.hpp"

namespace gpuhost::device {

struct Scan {
  const void* data;
  std::uint64_t count;
  std::uint32_t element_bytes;
  std::uint64_t poison;
  bool seeks_poison;
  // Other elements match if they have all these bits, or one of those below.
  std::uint64_t all_of = 0, any_of = 0;
  // Optional, in the same memory: a bit for each element, without which it cannot match. The bits
  // of those that do not match are cleared.
  std::uint32_t* suspects = nullptr;

  GPUHOST_ANYWHERE bool matches(std::uint64_t index) const {
    const std::uint64_t bits = element_bits(data, element_bytes, index);
    if (bits == poison) return seeks_poison;
    return (all_of != 0 && (bits & all_of) == all_of) || (bits & any_of) != 0;
  }
};

struct Matches {
  std::uint64_t count = 0, first = UINT64_MAX;

  GPUHOST_ANYWHERE void add(const Matches& other) {
    count += other.count;
    if (other.first < first) first = other.first;
  }
};

}  // namespace gpuhost::device
