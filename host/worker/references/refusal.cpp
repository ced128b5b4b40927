#include "worker/references/refusal.hpp"

#include <fmt/core.h>

#include <cmath>

namespace gpuhost::worker {
namespace {

std::uint64_t bits_at(const Buffer& buffer, std::uint64_t index) {
  std::uint64_t bits = 0;
  const std::uint64_t size = buffer.type.bytes;
  buffer.memory->download(&bits, {buffer.region().data + index * size, size});
  return bits;
}

std::string show_element(std::uint64_t bits, const ElementType& type, int digits) {
  if (type.is_float) return detail::show(real_value(bits, type), digits);
  return type.is_signed ? std::to_string(whole_value(bits, type)) : std::to_string(bits);
}

detail::WrongElement wrong_element(const Buffer& result, const Buffer& truth, std::uint64_t index,
                                   double tolerance) {
  const std::uint64_t got = bits_at(result, index), expected = bits_at(truth, index);
  const bool finite = std::isfinite(real_value(got, result.type)) &&
                      std::isfinite(real_value(expected, truth.type));
  const int digits = result.type.bytes == 8 ? 17 : 9;
  return {index, show_element(got, result.type, digits), show_element(expected, truth.type, digits),
          finite ? detail::show(tolerance, 3) : ""};
}

std::string beside_own_error(const Buffer& result, const device::Deviation& found,
                             bool has_yardstick) {
  if (!result.type.is_float) {
    if (!has_yardstick) return "";
    return fmt::format("where the reference's own rounding changes {}",
                       found.own_differ == 0 ? "none" : std::to_string(found.own_differ));
  }
  const double ratio = std::sqrt(found.error_squares / found.noise_squares);
  if (!std::isfinite(ratio)) return "";
  return fmt::format(
      "by an {} {} times the reference's own", found.differ == 1 ? "error" : "RMS error",
      ratio < 1e6 ? fmt::format("{:.{}f}", ratio, ratio < 10 ? 1 : 0) : detail::show(ratio, 2));
}

}  // namespace

detail::Refusal describe_refusal(const Buffer& result, const Buffer& truth,
                                 const device::Deviation& found, bool has_yardstick) {
  return detail::describe({found.differ, found.compared,
                           wrong_element(result, truth, found.first, found.first_tolerance),
                           wrong_element(result, truth, found.worst, found.worst_tolerance)},
                          result.name, result.shape,
                          beside_own_error(result, found, has_yardstick));
}

}  // namespace gpuhost::worker
