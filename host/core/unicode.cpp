#include "core/unicode.hpp"

#include <utf8proc.h>

#include <iterator>

namespace gpuhost {
namespace {

std::size_t width_of(Character character) {
  return utf8proc_charwidth(static_cast<utf8proc_int32_t>(character.code));
}

}  // namespace

Character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                      std::ssize(text), &code);
  if (bytes <= 0) return {};
  return {static_cast<char32_t>(code), static_cast<std::size_t>(bytes), true};
}

std::string mend_utf8(std::string_view text) {
  std::string mended;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (static_cast<unsigned char>(text[at]) < 0x80) {
      ++at;
      continue;
    }
    const Character character = first_character(text.substr(at));
    if (!character.valid) {
      mended.append(text.substr(copied, at - copied)).append("\ufffd");
      copied = at + 1;
    }
    at += character.bytes;
  }
  mended.append(text.substr(copied));
  return mended;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character character = first_character(text);
    width += width_of(character);
    text.remove_prefix(character.bytes);
  }
  return width;
}

std::string_view fitting_start(std::string_view text, std::size_t columns) {
  std::size_t end = 0;
  for (std::size_t used = 0; end < text.size();) {
    const Character character = first_character(text.substr(end));
    used += width_of(character);
    if (used > columns) break;
    end += character.bytes;
  }
  return text.substr(0, end);
}

}  // namespace gpuhost
