#include "kernel/vocabulary.hpp"

#include "core/strings.hpp"
#include "kernel/tokens.hpp"

namespace gpuhost::kernel {
namespace {

// The tokens around one, which are empty beyond the text and across a directive's edge.
class Neighbours {
 public:
  Neighbours(const std::vector<Token>& tokens, std::size_t at) : tokens_(tokens), at_(at) {}

  Token operator[](int offset) const {
    const std::size_t at = at_ + offset;
    const bool is_near = at < tokens_.size() && tokens_[at].directive == tokens_[at_].directive;
    return is_near ? tokens_[at] : Token{};
  }

 private:
  const std::vector<Token>& tokens_;
  std::size_t at_;
};

bool is_declared(const Neighbours& near) {
  if (near[-1].is_among(":: . ->") || near[-2].text == "#") return false;
  if (near[-1].text == "namespace") return near[-2].text != "using";
  if (near[1].text == "=") return true;
  if (near[-1].text == ")") return near[1].text == "{";  // after alignas
  const bool follows_type =
      near[-1].text == "}" ||
      (near[-1].is_word() && near[-3].text != "#" &&
       !near[-1].is_among("return else case const constexpr volatile operator typename new"));
  return follows_type && near[1].is_among("; , { [ (");
}

std::string aliased_type(const Neighbours& near) {
  const bool is_using = near[-1].text == "using";
  int first = is_using ? 2 : 0, end = first;
  if (is_using) {
    while (near[end].is_word() || near[end].text == "::") ++end;
  } else {
    while (near[first - 1].is_word() || near[first - 1].text == "::") --first;
    if (near[first++].text != "typedef") return "";
  }
  std::vector<std::string> words;
  for (int at = first; at < end; ++at) {
    words.emplace_back(near[at].text);
    if (words.back() == "::") words.clear();
  }
  return join(words, " ");
}

}  // namespace

Vocabulary vocabulary_of(const std::vector<std::string>& texts) {
  Vocabulary vocabulary;
  for (const std::string& text : texts) {
    const std::vector<Token> tokens = tokens_of(text);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (!tokens[at].is_word()) continue;
      const Neighbours near(tokens, at);
      const std::string word(tokens[at].text);
      vocabulary.words.insert(word);
      if (near[-1].text == "::" && near[-2].text == "std" && near[-4].text != "cuda")
        vocabulary.from_std.insert(word);
      if (is_declared(near)) vocabulary.declared[word].insert(aliased_type(near));
    }
  }
  return vocabulary;
}

}  // namespace gpuhost::kernel
