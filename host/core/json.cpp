#include "core/json.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/unicode.hpp"

namespace gpuhost {

Json parse_json(std::string_view text) {
  // The library copies values by recursion, so deep nesting would overflow the stack.
  constexpr int deepest = 101;
  const auto limit_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > deepest) throw NotJson(fmt::format("the JSON is nested over {} deep", deepest - 1));
    return true;
  };
  const std::string mended = mend_utf8(text);
  try {
    return Json::parse(mended, limit_depth);
  } catch (const Json::parse_error& error) {
    throw NotJson(error.byte > mended.size()
                      ? "the JSON ends too soon"
                      : fmt::format("this is not JSON, by column {}", error.byte));
  } catch (const Json::out_of_range&) {
    throw InputError("a number is outside the range of a double");
  }
}

std::string one_line(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json json_number(double value) {
  if (std::fabs(value) < 0x1p53 && value == std::trunc(value)) {
    return static_cast<std::int64_t>(value);
  }
  return value;
}

Json json_object(std::size_t members) {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(members);
  return object;
}

}  // namespace gpuhost
