// The element types of buffers, and how to read any of them as a number.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "gpuhost/abi.h"
#include "gpuhost/sdk/floats.hpp"

struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

namespace gpuhost {

// Stand-ins for CUDA's types, with the same bits, for code that also compiles without CUDA.
namespace formats {

template <uint32_t type, class Bits>
struct Float {
  Float() = default;
  GPUHOST_ANYWHERE explicit Float(float value)
      : bits(static_cast<Bits>(detail::narrow_bits(value, detail::float_format(type)))) {}
  GPUHOST_ANYWHERE operator float() const {
    if (type == GPUHOST_BF16) return detail::same_bits<float>(uint32_t{bits} << 16);
    return static_cast<float>(detail::narrow_value(bits, detail::float_format(type)));
  }
  Bits bits;
};

using f16 = Float<GPUHOST_F16, uint16_t>;
using bf16 = Float<GPUHOST_BF16, uint16_t>;
using e4m3 = Float<GPUHOST_E4M3, uint8_t>;
using e5m2 = Float<GPUHOST_E5M2, uint8_t>;
// No buffer holds it: it says, to Setup::flops, that floats are multiplied as TF32 on purpose.
struct tf32;

}  // namespace formats

namespace detail {

template <uint32_t code>
struct FloatElement {
  static constexpr uint32_t type = code;
  static constexpr FloatFormat format = float_format(code);
  static constexpr int digits = format.digits, least_exponent = format.least_exponent;
};

}  // namespace detail

// `type` is T's code in the ABI. A float also has its `format`, with `digits` bits of precision.
template <class T, class = void>
struct Element {
  static_assert(sizeof(T) == 0,
                "an element is an integer, bool, float, double, __half, __nv_bfloat16, "
                "__nv_fp8_e4m3 or __nv_fp8_e5m2; for float4 and the like, borrow a buffer of its "
                "scalars and cast data()");
};

template <class T>
struct Element<T, std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>>> {
  static constexpr int width = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
  static constexpr uint32_t type = GPUHOST_I8 + 2 * width + (std::is_signed_v<T> ? 0 : 1);
};
template <>
struct Element<bool> {
  static constexpr uint32_t type = GPUHOST_BOOL;
};
template <>
struct Element<__half> : detail::FloatElement<GPUHOST_F16> {};
template <>
struct Element<__nv_bfloat16> : detail::FloatElement<GPUHOST_BF16> {};
template <>
struct Element<__nv_fp8_e4m3> : detail::FloatElement<GPUHOST_E4M3> {};
template <>
struct Element<__nv_fp8_e5m2> : detail::FloatElement<GPUHOST_E5M2> {};
template <>
struct Element<float> : detail::FloatElement<GPUHOST_F32> {};
template <>
struct Element<double> : detail::FloatElement<GPUHOST_F64> {};
template <uint32_t type, class Bits>
struct Element<formats::Float<type, Bits>> : detail::FloatElement<type> {};

// "f32", "i64" and so on: how scenarios name the type.
template <class T>
const char* type_name() {
  static const char* const names[] = {"i8",  "u8",   "i16", "u16", "i32",  "u32",  "i64", "u64",
                                      "f16", "bf16", "f32", "f64", "e4m3", "e5m2", "bool"};
  if constexpr (std::is_same_v<T, formats::tf32>) {
    return "tf32";
  } else {
    return names[Element<T>::type - GPUHOST_I8];
  }
}

namespace detail {

// Whether T is an element type of 16 bits or 8 that is not an integer.
template <class T>
inline constexpr bool is_narrow_float =
    std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16> ||
    std::is_same_v<T, __nv_fp8_e4m3> || std::is_same_v<T, __nv_fp8_e5m2>;
template <uint32_t type, class Bits>
inline constexpr bool is_narrow_float<formats::Float<type, Bits>> = true;

// Under -ffast-math the compiler takes every number to be finite, so test the bits. The empty asm
// hides from the optimizer that they came from a float.
inline uint64_t magnitude_bits(double value) {
  auto bits = same_bits<uint64_t>(value);
  asm("" : "+r"(bits));
  return bits & ~(uint64_t{1} << 63);
}
inline constexpr uint64_t infinity_bits = uint64_t{0x7ff} << 52;
inline bool is_finite(double value) { return magnitude_bits(value) < infinity_bits; }
inline bool is_nan(double value) { return magnitude_bits(value) > infinity_bits; }

}  // namespace detail

// The value of any element, in a kernel too.
template <class T>
GPUHOST_ANYWHERE double to_double(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(value);
  } else {
    using Bits = std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>;
    return detail::narrow_value(detail::same_bits<Bits>(value),
                                detail::float_format(Element<T>::type));
  }
}

// The distance between neighbouring values of float type T around `value`.
template <class T>
double ulp(double value) {
  return detail::spacing(detail::is_finite(value) ? value : 0, Element<T>::format);
}

}  // namespace gpuhost
