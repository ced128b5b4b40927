#include "kernel/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <string>

namespace gpuhost::kernel {
namespace {

bool is_digit(unsigned char c) { return std::isdigit(c) != 0; }
bool is_in_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

std::size_t length_through(std::string_view text, std::string_view closing, std::size_t from) {
  const std::size_t at = text.find(closing, from);
  return at == std::string_view::npos ? text.size() : at + closing.size();
}

// Up to `closing` or the end of the line, whichever no backslash escapes.
std::size_t length_before(std::string_view text, char closing) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != closing && text[at] != '\n')
    at += text.substr(at).starts_with("\\\r\n") ? 3 : text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

// Of the comment, the spliced line break or the space that `text` starts with; or 0.
std::size_t gap_length(std::string_view text) {
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (text.starts_with("//")) return length_before(text, '\n');
  if (text.starts_with("\\\n") || text.starts_with("\\\r\n")) return text.find('\n') + 1;
  return std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : 0;
}

std::size_t token_length(std::string_view text) {
  if (text.starts_with("R\"")) {
    const std::string delimiter(text.substr(2, text.find('(') - 2));
    return length_through(text, ')' + delimiter + '"', 2);
  }
  if (text[0] == '"' || text[0] == '\'') {
    const std::size_t length = length_before(text, text[0]);
    return text.substr(length).starts_with(text[0]) ? length + 1 : length;
  }
  if (is_in_word(text[0])) {
    const auto continues = [&](char c) {
      return is_in_word(c) || (is_digit(text[0]) && c == '\'');
    };
    return std::ranges::find_if_not(text, continues) - text.begin();
  }
  for (const std::string_view several : {"::", "==", "->", "<<<"}) {
    if (text.starts_with(several)) return several.size();
  }
  return 1;
}

}  // namespace

bool Token::is_word() const { return !text.empty() && is_in_word(text[0]) && !is_digit(text[0]); }

bool Token::is_among(std::string_view texts) const {
  for (std::size_t at = 0; at < texts.size();) {
    const std::size_t end = std::min(texts.find(' ', at), texts.size());
    if (texts.substr(at, end - at) == text) return true;
    at = end + 1;
  }
  return false;
}

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  std::size_t directives = 0, directive = 0;
  while (!text.empty()) {
    if (text[0] == '\n') directive = 0;
    if (text[0] == '#' && directive == 0) directive = ++directives;
    const std::size_t gap = gap_length(text);
    if (gap == 0) tokens.push_back({text.substr(0, token_length(text)), directive});
    text.remove_prefix(gap != 0 ? gap : tokens.back().text.size());
  }
  return tokens;
}

}  // namespace gpuhost::kernel
