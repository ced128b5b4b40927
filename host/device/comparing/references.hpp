// What a result is compared with, element by element.
#pragma once

#include "groups.hpp"
#include "levels.hpp"

namespace gpuhost::device {

// The RMS error of rounding, in steps of the type: 1 / √12.
inline constexpr double rounding_in_ulps = 0.2887;
// The mean size of a step, as a share of that of the step above 1: 1 / (2 ln 2).
inline constexpr double mean_ulp = 0.7213;

struct References {
  const void* truth;
  const void* yardstick;  // null, or the reference as it comes out in the result's own type
  ElementType type, truth_type;
  Partition groups;
  bool sparse = false;  // elements that the reference left poisoned are passed over

  GPUHOST_ANYWHERE std::uint64_t truth_bits(std::uint64_t i) const {
    return element_bits(truth, truth_type.bytes, i);
  }
  GPUHOST_ANYWHERE std::uint64_t yardstick_bits(std::uint64_t i) const {
    return element_bits(yardstick, type.bytes, i);
  }
  // Of an array like the truth.
  GPUHOST_ANYWHERE double value_in(const void* array, std::uint64_t i) const {
    return real_value(element_bits(array, truth_type.bytes, i), truth_type);
  }
  GPUHOST_ANYWHERE bool is_unwritten(std::uint64_t i) const {
    return truth_bits(i) == poison_bits(truth_type, 0);
  }

  // The rest are for floats. A truth that the result's type cannot hold has neither size nor error.
  GPUHOST_ANYWHERE double size_of(double value) const {
    return fabs(value) <= 2 * type.format().largest && is_finite(value) ? fabs(value) : 0;
  }
  GPUHOST_ANYWHERE double own_error(std::uint64_t i, double expected) const {
    if (yardstick == nullptr || size_of(expected) != fabs(expected)) return 0;
    const double error = fabs(real_value(yardstick_bits(i), type) - expected);
    // The last rounding of an 8-bit float is no part of its noise.
    const double last = type.bytes == 1 ? detail::spacing(expected, type.format()) : 0;
    return is_finite(error) && error > last ? error - last : 0;
  }

  // An 8-bit float is rounded so coarsely that its own steps would hide any error. So its last
  // rounding is taken off, and the rest is counted with the 8 digits of bf16.
  GPUHOST_ANYWHERE detail::FloatFormat counting_format() const {
    detail::FloatFormat format = type.format();
    if (format.bits == 8) {
      format.least_exponent -= 8 - format.digits;
      format.digits = 8;
    }
    return format;
  }

  // The RMS error of one rounding of `expected`, or of a value of `size` if that is more. A GPU may
  // flush what is below the normal range of f32 to zero.
  GPUHOST_ANYWHERE double rounding(double expected, Level size) const {
    const detail::FloatFormat format = counting_format();
    const double step = fmax(detail::spacing(size_of(expected), format),
                             mean_ulp * value_of(size) * detail::power_of_two(1 - format.digits));
    return fmax(rounding_in_ulps * step, format.bits == 64 ? 0x1p-1022 : 0x1p-126);
  }
};

}  // namespace gpuhost::device
