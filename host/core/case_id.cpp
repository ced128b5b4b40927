#include "core/case_id.hpp"

#include <fmt/core.h>

#include "core/unicode.hpp"
#include "core/units.hpp"

namespace gpuhost {

std::string id_part(const Param& param) {
  const std::string value = show_value(param.value);
  std::string part = "/" + param.name + "=";
  for (std::string_view rest = value; !rest.empty();) {
    const auto [code, bytes, valid] = first_character(rest);
    const bool reserved = is_control(code) || code == '/' || code == '%' || code == '=';
    for (const char byte : rest.substr(0, bytes)) {
      part +=
          reserved ? fmt::format("%{:02X}", static_cast<unsigned char>(byte)) : std::string{byte};
    }
    rest.remove_prefix(bytes);
  }
  return part;
}

std::string configuration_name(const std::vector<Param>& tuning) {
  std::string name;
  for (const Param& param : tuning) name += id_part(param);
  return name;
}

std::string list_name(const std::string& kernel, int namesakes) {
  return id_part({"kernel", namesakes == 0 ? kernel : fmt::format("{}#{}", kernel, namesakes + 1)});
}

std::string point_name(const std::vector<Param>& params, const OpenEnum<Cache>& cache,
                       const OpenEnum<Timer>& timer) {
  std::string name = configuration_name(params);
  if (cache != Cache::cold) name += "/cache=" + cache.name();
  if (timer != Timer::trace) name += "/timer=" + timer.name();
  return name;
}

}  // namespace gpuhost
