// The characters of UTF-8 text. The only user of utf8proc.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gpuhost {

// A byte that is not UTF-8 counts as one character, U+FFFD, which is not `valid`.
struct Character {
  char32_t code = U'\ufffd';
  std::size_t bytes = 1;
  bool valid = false;
};

// `text` is not empty.
Character first_character(std::string_view text);

constexpr bool is_control(char32_t code) { return code < 0x20 || (code >= 0x7f && code < 0xa0); }

// With U+FFFD for each byte that is not UTF-8.
std::string mend_utf8(std::string_view text);

// The columns that it takes on a terminal: two for East Asian characters and emoji, and none for
// combining marks.
std::size_t display_width(std::string_view text);

// The longest start of `text` that fits in `columns`.
std::string_view fitting_start(std::string_view text, std::size_t columns);

}  // namespace gpuhost
