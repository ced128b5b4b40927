// Seeded fills, digests and conversions. A fill is a function of the element's index, and the CPU
// and the GPU compile this same code, with fused multiply-add off. So either can compute an input
// that the other made, and a reference for a large input needs no download.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/element_types.hpp"

namespace gpuhost::device {

// The value at `index` of SplitMix64 (Steele, Lea and Flood, 2014): a bijection of `key` for each
// index.
GPUHOST_ANYWHERE std::uint64_t scramble(std::uint64_t key, std::uint64_t index) {
  std::uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// A region's digest is the sum of these over its words, so it can be taken in any order, and yet
// changes when one word changes or two swap.
GPUHOST_ANYWHERE std::uint64_t digest_word(std::uint64_t word, std::uint64_t index) {
  return scramble(word, index);
}

// A validated fill, with GPUHOST_FILL_DEFAULT resolved.
struct Fill {
  ElementType type;
  std::uint32_t kind;
  double a, b;
  std::uint64_t key;
};

// The natural logarithm of a normal number, by the series of atanh. Libraries' own differ in their
// last bits.
GPUHOST_ANYWHERE double portable_log(double value) {
  const auto bits = detail::same_bits<std::uint64_t>(value * 0x1.6a09e667f3bcdp0);
  const int exponent = static_cast<int>(bits >> 52) - 1023;
  const double near_one = value * detail::power_of_two(-exponent);
  const double x = (near_one - 1) / (near_one + 1), y = x * x;
  return exponent * 0x1.62e42fefa39efp-1 +
         2 * x * (1 + y * (1. / 3 + y * (1. / 5 + y * (1. / 7 + y * (1. / 9)))));
}

// Box and Muller's transform (1958) of two 32-bit halves, with Taylor's series for the sine. It
// reaches 6.8 deviations.
GPUHOST_ANYWHERE double standard_normal(std::uint64_t random) {
  const double unit =
      (static_cast<double>(static_cast<std::uint32_t>(random >> 32)) + 0.5) * 0x1p-32;
  const double x = (static_cast<std::int32_t>(random) + 0.5) * 0x1.921fb54442d18p-31, y = -x * x;
  const double sine =
      x * (1 + y * (1. / 6 +
                    y * (1. / 120 + y * (1. / 5040 + y * (1. / 362880 + y * (1. / 39916800))))));
  return sqrt(-2 * portable_log(unit)) * sine;
}

// The bits of the element at `index`, in the low bytes of the result.
GPUHOST_ANYWHERE std::uint64_t fill_bits(const Fill& fill, std::uint64_t index) {
  if (fill.kind == GPUHOST_FILL_RAMP) {
    if (fill.type.is_float) {
      return float_bits(fill.a + fill.b * static_cast<double>(index), fill.type);
    }
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(fill.a)) +
           static_cast<std::uint64_t>(static_cast<std::int64_t>(fill.b)) * index;
  }
  const std::uint64_t random = scramble(fill.key, index);
  if (fill.kind == GPUHOST_FILL_BITS) return random;
  if (fill.kind == GPUHOST_FILL_UNIFORM) {
    const double unit = static_cast<double>(static_cast<std::int64_t>(random >> 11)) * 0x1p-53;
    return float_bits(fill.a + (fill.b - fill.a) * unit, fill.type);
  }
  if (fill.kind == GPUHOST_FILL_NORMAL) {
    const double largest = fill.type.format().largest;
    const double value = fill.a + fill.b * standard_normal(random);
    return float_bits(value > largest ? largest : value < -largest ? -largest : value, fill.type);
  }
  const auto low = static_cast<std::int64_t>(fill.a), high = static_cast<std::int64_t>(fill.b);
  const std::int64_t gap = fill.kind == GPUHOST_FILL_NONZERO && low <= 0 && high >= 0 ? 1 : 0;
  const auto choices = static_cast<std::uint64_t>(high - low + 1 - gap);
  std::int64_t whole =
      low + static_cast<std::int64_t>((static_cast<unsigned __int128>(random) * choices) >> 64);
  whole += whole >= 0 ? gap : 0;
  if (fill.type.is_float) return float_bits(static_cast<double>(whole), fill.type);
  return static_cast<std::uint64_t>(whole);
}

// A copy of an array in another float type.
struct Conversion {
  void* to;
  const void* from;
  std::uint64_t count;
  ElementType to_type, from_type;

  GPUHOST_ANYWHERE void convert(std::uint64_t index) const {
    const double value = real_value(element_bits(from, from_type.bytes, index), from_type);
    set_element_bits(to, to_type.bytes, index, float_bits(value, to_type));
  }
};

}  // namespace gpuhost::device
