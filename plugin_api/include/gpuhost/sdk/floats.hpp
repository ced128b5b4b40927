// The floating-point formats, with conversions for those narrower than float. The host and its
// kernels compile this too. It works on bits, so that -ffast-math changes nothing.
#pragma once

#include <cstdint>
#include <cstring>

#include "gpuhost/abi.h"

#ifdef __CUDACC__
#define GPUHOST_ANYWHERE __host__ __device__ inline
#else
#define GPUHOST_ANYWHERE inline
#endif

namespace gpuhost::detail {

template <class To, class From>
GPUHOST_ANYWHERE To same_bits(const From& value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

struct FloatFormat {
  int bits;
  int digits;          // of precision, the implicit one included
  int least_exponent;  // of the smallest positive value
  double largest;      // finite value
  bool has_infinity = true;
};

GPUHOST_ANYWHERE constexpr FloatFormat float_format(uint32_t type) {
  switch (type) {
    case GPUHOST_E4M3:
      return {8, 4, -9, 448, false};
    case GPUHOST_E5M2:
      return {8, 3, -16, 57344};
    case GPUHOST_F16:
      return {16, 11, -24, 65504};
    case GPUHOST_BF16:
      return {16, 8, -133, 0x1.fep127};
    case GPUHOST_F32:
      return {32, 24, -149, 0x1.fffffep127};
    default:
      return {64, 53, -1074, 0x1.fffffffffffffp1023};
  }
}

// The bits that are all set in infinity and NaN, and in no finite value.
GPUHOST_ANYWHERE constexpr uint64_t non_finite_mask(const FloatFormat& format) {
  const uint64_t magnitude = (uint64_t{1} << (format.bits - 1)) - 1;
  return format.has_infinity ? magnitude >> (format.digits - 1) << (format.digits - 1) : magnitude;
}

// 2^exponent, from -1074 to 1023.
GPUHOST_ANYWHERE double power_of_two(int exponent) {
  return same_bits<double>(exponent < -1022 ? uint64_t{1} << (exponent + 1074)
                                            : static_cast<uint64_t>(exponent + 1023) << 52);
}

// The distance between neighbouring values of the format around a finite `value`.
GPUHOST_ANYWHERE double spacing(double value, const FloatFormat& format) {
  const int exponent = static_cast<int>(same_bits<uint64_t>(value) >> 52 & 0x7ff) - 1023;
  const int last = exponent + 1 - format.digits;
  return power_of_two(last > format.least_exponent ? last : format.least_exponent);
}

GPUHOST_ANYWHERE double narrow_value(uint32_t bits, const FloatFormat& format) {
  const uint64_t sign = static_cast<uint64_t>(bits >> (format.bits - 1) & 1) << 63;
  const uint32_t size = bits & ((1U << (format.bits - 1)) - 1), hidden = 1U << (format.digits - 1);
  if (size >= non_finite_mask(format)) {
    const bool infinite = format.has_infinity && size == non_finite_mask(format);
    return same_bits<double>(sign | (infinite ? uint64_t{0x7ff0} : uint64_t{0x7ff8}) << 48);
  }
  const int binade = size < hidden ? 0 : static_cast<int>(size >> (format.digits - 1)) - 1;
  const double value = (size - binade * hidden) * power_of_two(format.least_exponent + binade);
  return same_bits<double>(sign | same_bits<uint64_t>(value));
}

// Rounds to nearest, ties to even. What is too large becomes infinity, or else the largest value.
GPUHOST_ANYWHERE uint32_t narrow_bits(float value, const FloatFormat& format) {
  const auto bits = same_bits<uint32_t>(value);
  const uint32_t sign = bits >> 31 << (format.bits - 1), size = bits & 0x7fffffff;
  if (size > 0x7f800000) return (1U << (format.bits - 1)) - 1;
  const int exponent = size < 0x800000 ? 1 : static_cast<int>(size >> 23);
  const uint32_t significand = size - ((exponent - 1) << 23);
  // Below the first normal binade, each one down costs a digit.
  const int binade = exponent - 126 - format.digits - format.least_exponent;
  const int dropped = 24 - format.digits + (binade < 0 ? -binade : 0);
  if (dropped > 24) return sign;
  const uint32_t kept =
      (significand + (1U << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
  const uint32_t rounded = kept + (binade < 0 ? 0 : binade << (format.digits - 1));
  const auto limit = static_cast<uint32_t>(non_finite_mask(format)) - (format.has_infinity ? 0 : 1);
  return sign | (rounded < limit ? rounded : limit);
}

// Readies a result and a finite reference for subtraction at the end of the format's range.
// Infinity stands for all that lies beyond the largest value; so does that value itself in the
// 8-bit formats, whose conversions saturate.
GPUHOST_ANYWHERE void allow_overflow(double& got, double& expected, const FloatFormat& format) {
  if (format.bits == 64 || (expected < 0 ? -expected : expected) < format.largest / 2) return;
  const bool infinite = same_bits<uint64_t>(got) << 1 == uint64_t{0x7ff} << 53;
  if (!infinite && format.bits != 8) return;
  const double limit = format.largest + (infinite ? spacing(format.largest, format) : 0);
  if (infinite) got = same_bits<uint64_t>(got) >> 63 != 0 ? -limit : limit;
  expected = expected > limit ? limit : expected < -limit ? -limit : expected;
}

// The most that a product loses to the way that tensor cores add, as a share of its size.
//
// They truncate, so the loss grows with the number of terms and not with its square root. An H100
// loses 2^-27.3 a term, and is allowed 2^-26, for up to 65,536 terms. Earlier generations keep one
// bit less, and are allowed twice that. Two kinds of operand get 2^-9 more: with 8-bit floats the
// sum is kept to about 14 bits, and loses 2^-11; and each TF32 factor may be truncated by 2^-10.
GPUHOST_ANYWHERE double tensor_core_loss(uint32_t operands, double terms,
                                         uint32_t compute_capability) {
  const bool eight_bits = operands == GPUHOST_E4M3 || operands == GPUHOST_E5M2;
  const bool coarse = eight_bits || operands == GPUHOST_TF32;
  if (!coarse && operands != GPUHOST_F16 && operands != GPUHOST_BF16) return 0;
  const double most_terms = 65536, each = compute_capability >= 90 ? 0x1p-26 : 0x1p-25;
  return (terms < most_terms ? terms : most_terms) * each + (coarse ? 0x1p-9 : 0);
}

}  // namespace gpuhost::detail
