// Each line has a value, or is refused with an ExpressionError.
#include <cstdlib>
#include <optional>

#include "core/strings.hpp"
#include "tuning/expression.hpp"

namespace {

std::optional<std::int64_t> value_of(const std::string& text) {
  static const std::vector<gpuhost::Param> scope{
      {"n", std::int64_t{4096}},        {"big", std::int64_t{INT64_MAX}},
      {"low", std::int64_t{INT64_MIN}}, {"on", true},
      {"type", std::string("f16")},     {"alpha", 0.5}};
  try {
    return gpuhost::tuning::Expression(text, scope).evaluate(scope);
  } catch (const gpuhost::tuning::ExpressionError&) {
    return std::nullopt;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const std::string& line :
       gpuhost::split({reinterpret_cast<const char*>(data), size}, '\n')) {
    const std::optional<std::int64_t> value = value_of(line);
    // Brackets change no value, though they may take it past a limit.
    if (value && value_of("(" + line + ")").value_or(*value) != *value) std::abort();
  }
  return 0;
}
