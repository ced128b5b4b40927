// C++ source as tokens, with no preprocessing.
#pragma once

#include <string_view>
#include <vector>

namespace gpuhost::kernel {

struct Token {
  std::string_view text;      // a word, a literal, "::", "==", "->", "<<<" or another character
  std::size_t directive = 0;  // which of the text's directives it is in, from 1; 0 for none

  bool is_word() const;
  // `texts` has a space between each two.
  bool is_among(std::string_view texts) const;
};

// They view `text`. Comments are left out.
std::vector<Token> tokens_of(std::string_view text);

}  // namespace gpuhost::kernel
