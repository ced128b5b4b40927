#include "scenario/id.hpp"

#include <fmt/core.h>

namespace gpuhost::scenario {

std::string id_part(const Param& param) {
  const std::string value = show_value(param.value);
  std::string part = "/" + param.name + "=";
  for (std::size_t i = 0; i < value.size(); ++i) {
    const auto byte = static_cast<unsigned char>(value[i]);
    // U+0080 to U+009F are control characters too. A string ends in a readable zero.
    if (const auto next = static_cast<unsigned char>(value[i + 1]); byte == 0xc2 && next < 0xa0) {
      part += fmt::format("%C2%{:02X}", next);
      ++i;
    } else if (byte < 0x20 || byte == 0x7f || byte == '/' || byte == '%' || byte == '=') {
      part += fmt::format("%{:02X}", byte);
    } else {
      part += value[i];
    }
  }
  return part;
}

std::string id_part(Cache cache, Timer timer) {
  return (cache == Cache::cold ? "" : "/cache=" + name_of(cache)) +
         (timer == Timer::trace ? "" : "/timer=" + name_of(timer));
}

}  // namespace gpuhost::scenario
