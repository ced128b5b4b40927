#include "worker/plugin/work.hpp"

#include <algorithm>

namespace gpuhost::worker {
namespace {

// The type of the largest input, if it is a float or tensor cores take it; and otherwise 0.
std::uint32_t likely_operands(const Buffers& buffers) {
  const Buffer* largest = nullptr;
  for (const Buffer& buffer : buffers.all()) {
    if (buffer.role != GPUHOST_INPUT) continue;
    if (largest == nullptr || buffer.handle.count > largest->handle.count) largest = &buffer;
  }
  if (largest == nullptr) return 0;
  const ElementType& type = largest->type;
  return type.is_float || type.code == GPUHOST_I8 ? type.code : 0;
}

}  // namespace

std::string flop_type_of(const gpuhost_work& work, const Buffers& buffers) {
  const bool guessed = work.flop_type == 0 && work.flops != 0;
  switch (const std::uint32_t type = guessed ? likely_operands(buffers) : work.flop_type) {
    case GPUHOST_F16:
    case GPUHOST_BF16:
    case GPUHOST_F32:
    case GPUHOST_F64:
      return find_element_type(type)->name;
    case GPUHOST_TF32:
      return "tf32";
    case GPUHOST_E4M3:
    case GPUHOST_E5M2:
      return "fp8";
    case GPUHOST_I8:
    case GPUHOST_U8:
      return "int8";
    default:
      return "";
  }
}

Arithmetic arithmetic_of(const gpuhost_work& work, std::uint32_t terms, const Buffers& buffers,
                         const DeviceRecord& device) {
  Arithmetic arithmetic{.digits = digits_of(work.flop_type)};
  double elements = 0;
  for (const Buffer& buffer : buffers.all()) {
    const auto count = static_cast<double>(buffer.handle.count);
    if (buffer.is_result()) elements += count;
    if (buffer.is_input()) arithmetic.longest_input = std::max(arithmetic.longest_input, count);
    if (buffer.is_input() || buffer.is_result())
      arithmetic.digits = std::min(arithmetic.digits, digits_of(buffer.type.code));
  }
  arithmetic.terms =
      work.flops != 0 ? static_cast<double>(work.flops) / (2 * std::max(elements, 1.0)) : terms;
  const std::uint32_t capability = device.compute_capability;
  const bool guessed = work.flop_type == 0 && arithmetic.terms != 0 && capability != 0;
  arithmetic.tensor_core_loss = detail::tensor_core_loss(
      guessed ? likely_operands(buffers) : work.flop_type, arithmetic.terms, capability);
  return arithmetic;
}

}  // namespace gpuhost::worker
