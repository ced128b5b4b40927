#include "core/units.hpp"

#include <fmt/core.h>

#include <cmath>
#include <iterator>

namespace gpuhost {

std::string show_number(double value) {
  const double size = std::fabs(value);
  if (size == 0) return "0";
  if (std::isnan(size) || size < 1e-3 || size >= 1e9) return fmt::format("{:.3g}", value);
  int decimals = 0;
  double scaled = size;
  for (; scaled < 99.95; ++decimals) scaled *= 10;
  return fmt::format("{:.{}f}", value, decimals);
}

std::string show_duration(double nanoseconds) {
  const double size = std::fabs(nanoseconds);
  if (size >= 999.5e6) return show_number(nanoseconds / 1e9) + " s";
  if (size >= 999.5e3) return show_number(nanoseconds / 1e6) + " ms";
  if (size >= 999.5) return show_number(nanoseconds / 1e3) + " µs";
  if (size == std::floor(size)) return fmt::format("{:.0f} ns", nanoseconds);
  return show_number(nanoseconds) + " ns";
}

std::string show_bytes(std::uint64_t bytes) {
  constexpr const char* units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < std::size(units); ++unit) value /= 1024;
  if (value == std::floor(value)) return fmt::format("{:.0f} {}", value, units[unit]);
  return fmt::format("{} {}", show_number(value), units[unit]);
}

std::string show_value(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string show_values(const std::vector<Param>& params) {
  std::string text;
  for (const Param& param : params)
    text += (text.empty() ? "" : " ") + param.name + '=' + show_value(param.value);
  return text;
}

}  // namespace gpuhost
