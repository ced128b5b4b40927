#include "scenario/source.hpp"

#include <fmt/core.h>

#include <system_error>

#include "core/hash.hpp"
#include "core/open_file.hpp"
#include "core/unicode.hpp"
#include "scenario/limits.hpp"
#include "scenario/problems.hpp"

namespace gpuhost::scenario {
namespace {

std::string read_bytes(const std::string& path, std::string_view noun) try {
  OpenFile file = OpenFile::for_reading(path);
  std::string bytes;
  while (file.read_more(bytes)) {
    if (bytes.size() <= max_file_bytes) continue;
    throw ScenarioError(
        {1, 1}, fmt::format("the file is larger than the limit of {} MiB; use sweeps, or split it",
                            max_file_bytes >> 20U));
  }
  return bytes;
} catch (const FileError& error) {
  if (error.number == EISDIR)
    throw ScenarioError({}, fmt::format("this is a folder; name a {} in it", noun));
  throw ScenarioError({}, fmt::format("cannot read the {}: {}", noun,
                                      std::generic_category().message(error.number)));
}

void check_utf8(std::string_view text, std::string_view noun) {
  for (std::size_t at = 0; at < text.size();) {
    const Character character = first_character(text.substr(at));
    if (!character.valid || character.code == 0) {
      throw ScenarioError(
          position_of(text, at),
          fmt::format("this is not UTF-8 text (found the byte 0x{:02x}); save the {} as UTF-8",
                      static_cast<unsigned char>(text[at]), noun));
    }
    at += character.bytes;
  }
}

}  // namespace

Source read_source(const std::string& path, std::string_view noun) {
  const std::string bytes = read_bytes(path, noun);
  if (bytes.starts_with("\177ELF"))
    throw ScenarioError({}, "this is compiled code; a plugin's name must end in .so");
  Source source{bytes.substr(bytes.starts_with("\ufeff") ? 3 : 0), hash_text(bytes)};
  check_utf8(source.text, noun);
  std::error_code ignored;
  source.folder = path == "-" || is_stream(path)
                      ? std::filesystem::current_path(ignored)
                      : std::filesystem::absolute(path, ignored).parent_path();
  return source;
}

}  // namespace gpuhost::scenario
