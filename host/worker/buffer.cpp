#include "worker/buffer.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/hash.hpp"
#include "device/failure.hpp"

namespace gpuhost::worker {
namespace {

std::uint64_t repeated(std::uint64_t element, std::uint64_t size) {
  for (; size < 8; size *= 2) element |= element << (8 * size);
  return element;
}

[[noreturn]] void refuse(const gpuhost_buffer_spec& spec, const std::string& cause) {
  throw device::CaseFailure(Status::error, fmt::format("the buffer \"{}\" {}", spec.name, cause));
}

}  // namespace

std::uint64_t element_bits(const std::byte* data, std::uint64_t size, std::uint64_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, data + index * size, size);
  return bits;
}

std::uint64_t poison_pattern(const ElementType& type, std::int64_t turn) {
  if (type.is_float) return repeated(type.exponent_mask | 0x3f, type.bytes);
  return turn % 2 == 0 ? 0xa5a5a5a5a5a5a5a5 : 0x5a5a5a5a5a5a5a5a;
}

std::uint64_t poison_bits(const ElementType& type, std::int64_t turn) {
  return poison_pattern(type, turn) >> (64 - 8 * type.bytes);
}

std::uint64_t slack_pattern(const ElementType& type, std::size_t buffer_index) {
  const std::uint64_t mark = buffer_index % 48 + 1;
  if (type.is_float) return repeated(type.exponent_mask | mark, type.bytes);
  return repeated(0xc0 + mark, 1);
}

const ElementType& validate(const gpuhost_buffer_spec& spec) {
  if (spec.name == nullptr || *spec.name == '\0') {
    throw device::CaseFailure(Status::error, "a buffer has no name");
  }
  if (spec.role < GPUHOST_INPUT || spec.role > GPUHOST_MEASUREMENT)
    refuse(spec, "has no known role");
  const ElementType* type = find_element_type(spec.type);
  if (type == nullptr) refuse(spec, "has no known type");
  if (spec.space > GPUHOST_SPACE_PAGEABLE) refuse(spec, "is in no known memory space");
  if (spec.fill > GPUHOST_FILL_DATA) refuse(spec, "has no known fill");
  if (spec.fill != GPUHOST_FILL_DEFAULT && spec.role != GPUHOST_INPUT &&
      spec.role != GPUHOST_IN_OUT) {
    refuse(spec, "has a fill, which only an input or an in-out can have");
  }
  if (spec.fill == GPUHOST_FILL_DATA && spec.data == nullptr && spec.count != 0) {
    refuse(spec, "is to be filled from null");
  }
  if (spec.count > (std::uint64_t{1} << 62) / type->bytes) {
    throw device::CaseFailure(
        Status::skipped,
        fmt::format("the buffer \"{}\" needs {} elements, more than any memory holds", spec.name,
                    spec.count));
  }
  return *type;
}

device::Fill resolve_fill(const gpuhost_buffer_spec& spec, const ElementType& type,
                          std::uint64_t seed) {
  device::Fill fill{type, spec.fill, spec.a, spec.b, device::scramble(hash_bytes(spec.name), seed)};
  const bool floats = type.is_float;
  if (fill.kind == GPUHOST_FILL_DEFAULT) {
    fill.kind = floats ? GPUHOST_FILL_UNIFORM : GPUHOST_FILL_NONZERO;
    fill.b = floats ? 1 : 100;
    fill.a = type.is_signed ? -fill.b : 1;
  }
  if (fill.kind == GPUHOST_FILL_BITS) {
    if (floats) refuse(spec, "holds floats, so it cannot be filled with random bits");
    return fill;
  }
  if (fill.kind == GPUHOST_FILL_UNIFORM && !floats) fill.kind = GPUHOST_FILL_INTEGERS;
  const bool ramp = fill.kind == GPUHOST_FILL_RAMP;
  if (std::isnan(fill.a) || !std::isfinite(fill.b) || (!ramp && !std::isfinite(fill.b - fill.a))) {
    refuse(spec, "has a fill that is not finite");
  }
  if (!floats || (!ramp && fill.kind != GPUHOST_FILL_UNIFORM)) {
    const auto whole = [](double x) { return x == std::floor(x) && std::fabs(x) <= 0x1p61; };
    if (!whole(fill.a) || !whole(fill.b)) refuse(spec, "needs a fill of whole numbers within 2^61");
  }
  if (!ramp &&
      (fill.a > fill.b || (fill.kind == GPUHOST_FILL_NONZERO && fill.a == 0 && fill.b == 0))) {
    refuse(spec, fmt::format("has a fill from {} to {}, which holds no value", fill.a, fill.b));
  }
  return fill;
}

bool is_random(const device::Fill& fill) {
  return fill.kind == GPUHOST_FILL_BITS || (fill.kind != GPUHOST_FILL_RAMP && fill.a != fill.b);
}

}  // namespace gpuhost::worker
