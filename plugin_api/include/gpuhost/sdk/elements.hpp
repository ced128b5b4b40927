// The element types of buffers, and how to read any of them as a number.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "gpuhost/abi.h"

struct __half;
struct __nv_bfloat16;

namespace gpuhost {

// For floats: `digits` bits of precision, and the exponent of the smallest positive value.
template <class T, class = void>
struct Element {
  static_assert(sizeof(T) == 0,
                "an element is an integer, __half, __nv_bfloat16, float or double; for float4 and "
                "the like, borrow a buffer of its scalars and cast data()");
};

template <class T>
struct Element<T, std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>>> {
  static constexpr int width = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
  static constexpr uint32_t type = GPUHOST_I8 + 2 * width + (std::is_signed_v<T> ? 0 : 1);
};
template <>
struct Element<__half> {
  static constexpr uint32_t type = GPUHOST_F16;
  static constexpr int digits = 11, least_exponent = -24;
};
template <>
struct Element<__nv_bfloat16> {
  static constexpr uint32_t type = GPUHOST_BF16;
  static constexpr int digits = 8, least_exponent = -133;
};
template <>
struct Element<float> {
  static constexpr uint32_t type = GPUHOST_F32;
  static constexpr int digits = 24, least_exponent = -149;
};
template <>
struct Element<double> {
  static constexpr uint32_t type = GPUHOST_F64;
  static constexpr int digits = 53, least_exponent = -1074;
};

// "f32", "i64" and so on: how scenarios name the type.
template <class T>
const char* type_name() {
  static const char* const names[] = {"i8",  "u8",  "i16", "u16",  "i32", "u32",
                                      "i64", "u64", "f16", "bf16", "f32", "f64"};
  return names[Element<T>::type - GPUHOST_I8];
}

namespace detail {

// Under -ffast-math the compiler takes every number to be finite, so only hidden bits can tell.
inline uint64_t magnitude_bits(double value) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  asm("" : "+r"(bits));
  return bits & ~(uint64_t{1} << 63);
}
inline constexpr uint64_t infinity_bits = uint64_t{0x7ff} << 52;
inline bool is_finite(double value) { return magnitude_bits(value) < infinity_bits; }
inline bool is_nan(double value) { return magnitude_bits(value) > infinity_bits; }

}  // namespace detail

// The value of any element, half-precision ones included.
template <class T>
double to_double(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(value);
  } else {
    uint16_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    uint32_t wide = static_cast<uint32_t>(bits) << 16;
    float scale = 1;
    if constexpr (Element<T>::type == GPUHOST_F16) {
      // Its subnormals would be a float's too, which -ffast-math flushes to zero.
      if ((bits & 0x7c00U) == 0)
        return ((bits & 0x8000U) != 0 ? -0x1p-24 : 0x1p-24) * (bits & 0x3ffU);
      // Moved into a float's fields, a half is off only by the difference of the exponent biases.
      const bool finite = (bits & 0x7c00U) != 0x7c00U;
      wide = (wide & 0x80000000U) | ((bits & 0x7fffU) << 13) | (finite ? 0U : 0x7f800000U);
      scale = 0x1p112F;
    }
    float single = 0;
    std::memcpy(&single, &wide, sizeof single);
    return single * scale;
  }
}

// The distance between neighbouring values of float type T around `value`.
template <class T>
double ulp(double value) {
  const int least = Element<T>::least_exponent;
  if (value == 0 || !detail::is_finite(value)) return std::ldexp(1.0, least);
  const int exponent = std::ilogb(value) + 1 - Element<T>::digits;
  return std::ldexp(1.0, exponent > least ? exponent : least);
}

}  // namespace gpuhost
