// The neighbours of an element, from which its noise is estimated. They are all in its own row, so
// that the scale of one row does not matter to another.
#pragma once

#include <cstdint>

#include "core/element_types.hpp"

namespace gpuhost::device {

struct Span {
  std::uint64_t first, last;
  GPUHOST_ANYWHERE std::uint64_t size() const { return last - first; }
};

// Rows of `length` items, each cut into the fewest parts of `most` items or less, of equal size.
class Partition {
 public:
  Partition() = default;
  Partition(std::uint64_t rows, std::uint64_t length, std::uint64_t most)
      : rows_(rows),
        length_(length),
        in_row_((length + most - 1) / most),
        shortest_(in_row_ == 0 ? 0 : length / in_row_) {}

  GPUHOST_ANYWHERE std::uint64_t count() const { return rows_ * in_row_; }
  GPUHOST_ANYWHERE Span operator[](std::uint64_t part) const {
    const std::uint64_t row = part / in_row_, place = part - row * in_row_;
    const std::uint64_t longer = length_ - shortest_ * in_row_;
    const std::uint64_t first =
        row * length_ + place * shortest_ + (place < longer ? place : longer);
    return {first, first + shortest_ + (place < longer ? 1 : 0)};
  }
  // The same rows, with these parts as their items.
  Partition gathered(std::uint64_t most) const { return {rows_, in_row_, most}; }
  bool operator==(const Partition& other) const {
    return rows_ == other.rows_ && length_ == other.length_ && in_row_ == other.in_row_;
  }

 private:
  std::uint64_t rows_ = 0, length_ = 0, in_row_ = 0, shortest_ = 0;
};

// A group is up to 32 elements. A stretch is a row's groups, or 1,024 of a very long row's.
inline constexpr std::uint64_t group_elements = 32, stretch_groups = 1024;

}  // namespace gpuhost::device
