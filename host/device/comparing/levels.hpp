// Magnitudes on a logarithmic scale, in whole numbers. Their mean is a geometric mean, which an
// outlier cannot sway, and which comes out the same in any order of addition.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/element_types.hpp"

namespace gpuhost::device {

// The exponent of a double and the first five bits of its fraction. It fits 16 bits, and 0 is zero.
using Level = int;
inline constexpr Level octave = 32, level_of_one = 1023 * octave, highest_level = 2047 * octave - 1;

GPUHOST_ANYWHERE bool is_finite(double value) { return fabs(value) < HUGE_VAL; }

GPUHOST_ANYWHERE Level higher(Level a, Level b) { return a > b ? a : b; }
GPUHOST_ANYWHERE Level lower(Level a, Level b) { return a < b ? a : b; }

GPUHOST_ANYWHERE Level level_of(double value) {
  return lower(static_cast<Level>(detail::same_bits<std::uint64_t>(value) << 1 >> 48),
               highest_level);
}

GPUHOST_ANYWHERE double value_of(Level level) {
  return detail::same_bits<double>(
      static_cast<std::uint64_t>(higher(lower(level, highest_level), 0)) << 47);
}

// Of the levels that are not zero.
struct GeometricMean {
  std::int64_t sum = 0, count = 0;

  GPUHOST_ANYWHERE void add(const GeometricMean& other) {
    sum += other.sum;
    count += other.count;
  }
  GPUHOST_ANYWHERE void add(Level level) {
    if (level > 0) add({level, 1});
  }
  GPUHOST_ANYWHERE Level level() const { return count == 0 ? 0 : static_cast<Level>(sum / count); }
  // The standard deviation that it stands for, which in a normal distribution is 1.89 times it.
  GPUHOST_ANYWHERE Level deviation() const { return count == 0 ? 0 : level() + 29; }
};

}  // namespace gpuhost::device
