// What the host knows of each type that a buffer can hold. Its kernels compile this too.
#pragma once

#include <gpuhost/abi.h>

#include <cstdint>
#include <gpuhost/sdk/floats.hpp>

namespace gpuhost {

struct ElementType {
  std::uint32_t code;  // in the ABI
  const char* name;
  std::uint32_t bytes;
  bool is_signed;
  bool is_float = false;

  GPUHOST_ANYWHERE constexpr detail::FloatFormat format() const {
    return detail::float_format(code);
  }
  GPUHOST_ANYWHERE constexpr std::uint64_t sign_bit() const {
    return std::uint64_t{1} << (8 * bytes - 1);
  }
};

inline constexpr ElementType element_types[] = {
    {GPUHOST_I8, "i8", 1, true},           {GPUHOST_U8, "u8", 1, false},
    {GPUHOST_I16, "i16", 2, true},         {GPUHOST_U16, "u16", 2, false},
    {GPUHOST_I32, "i32", 4, true},         {GPUHOST_U32, "u32", 4, false},
    {GPUHOST_I64, "i64", 8, true},         {GPUHOST_U64, "u64", 8, false},
    {GPUHOST_F16, "f16", 2, true, true},   {GPUHOST_BF16, "bf16", 2, true, true},
    {GPUHOST_F32, "f32", 4, true, true},   {GPUHOST_F64, "f64", 8, true, true},
    {GPUHOST_E4M3, "e4m3", 1, true, true}, {GPUHOST_E5M2, "e5m2", 1, true, true},
    {GPUHOST_BOOL, "bool", 1, false},
};

// Null for a code that this host does not know.
constexpr const ElementType* find_element_type(std::uint32_t code) {
  for (const ElementType& type : element_types) {
    if (type.code == code) return &type;
  }
  return nullptr;
}

// An element's bits are held in the low bytes of a word. `data` is aligned to the element's size.
GPUHOST_ANYWHERE std::uint64_t element_bits(const void* data, std::uint64_t size,
                                            std::uint64_t index) {
  if (size == 1) return static_cast<const std::uint8_t*>(data)[index];
  if (size == 2) return static_cast<const std::uint16_t*>(data)[index];
  if (size == 4) return static_cast<const std::uint32_t*>(data)[index];
  return static_cast<const std::uint64_t*>(data)[index];
}

GPUHOST_ANYWHERE void set_element_bits(void* data, std::uint64_t size, std::uint64_t index,
                                       std::uint64_t bits) {
  if (size == 1) static_cast<std::uint8_t*>(data)[index] = static_cast<std::uint8_t>(bits);
  if (size == 2) static_cast<std::uint16_t*>(data)[index] = static_cast<std::uint16_t>(bits);
  if (size == 4) static_cast<std::uint32_t*>(data)[index] = static_cast<std::uint32_t>(bits);
  if (size == 8) static_cast<std::uint64_t*>(data)[index] = bits;
}

// Of an integer type: its value, which for u64 may have wrapped.
GPUHOST_ANYWHERE std::int64_t whole_value(std::uint64_t bits, const ElementType& type) {
  return static_cast<std::int64_t>(type.is_signed ? (bits ^ type.sign_bit()) - type.sign_bit()
                                                  : bits);
}

GPUHOST_ANYWHERE double real_value(std::uint64_t bits, const ElementType& type) {
  if (type.code == GPUHOST_F64) return detail::same_bits<double>(bits);
  if (type.code == GPUHOST_F32) return detail::same_bits<float>(static_cast<std::uint32_t>(bits));
  if (type.is_float) return detail::narrow_value(static_cast<std::uint32_t>(bits), type.format());
  return type.is_signed ? static_cast<double>(whole_value(bits, type)) : static_cast<double>(bits);
}

// `type` is a float type. The narrow ones are reached by way of float.
GPUHOST_ANYWHERE std::uint64_t float_bits(double value, const ElementType& type) {
  if (type.code == GPUHOST_F64) return detail::same_bits<std::uint64_t>(value);
  const auto single = static_cast<float>(value);
  if (type.code == GPUHOST_F32) return detail::same_bits<std::uint32_t>(single);
  return detail::narrow_bits(single, type.format());
}

// What outputs hold before a launch. For floats it is a NaN that no arithmetic or conversion gives.
// For integers no value is impossible, so `turn` alternates between two that differ in every byte.
GPUHOST_ANYWHERE std::uint64_t poison_bits(const ElementType& type, std::int64_t turn) {
  if (type.code == GPUHOST_E4M3) return 0xff;
  if (type.code == GPUHOST_E5M2) return 0xfd;
  if (type.is_float) return detail::non_finite_mask(type.format()) | 0x3f;
  return (turn % 2 == 0 ? 0xa5a5a5a5a5a5a5a5 : 0x5a5a5a5a5a5a5a5a) >> (64 - 8 * type.bytes);
}

}  // namespace gpuhost
