#include "kernel/host_code.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "kernel/tokens.hpp"

namespace gpuhost::kernel {
namespace {

using Tokens = std::span<const Token>;

// With libcu++ behind std, this makes calls of abs and exp ambiguous. So it is taken for host code
// unless a kernel uses one of the names below.
constexpr std::string_view using_std[] = {"using", "namespace", "std", ";"};
const std::vector<std::string_view> std_in_kernels = {
    "array",     "clamp",       "complex", "conditional",       "conditional_t",
    "enable_if", "enable_if_t", "forward", "integral_constant", "is_same",
    "is_same_v", "make_pair",   "move",    "numeric_limits",    "pair",
    "swap",      "tuple"};

bool has_any(Tokens tokens, std::string_view texts) {
  return std::ranges::any_of(tokens, [&](const Token& token) { return token.is_among(texts); });
}

// The place after the bracket that closes the one at `at`.
std::size_t after_group(Tokens tokens, std::size_t at) {
  const bool is_angle = tokens[at].text == "<";
  for (int depth = 0; at < tokens.size(); ++at) {
    if (tokens[at].is_among(is_angle ? "<" : "( [ {")) ++depth;
    if (tokens[at].is_among(is_angle ? ">" : ") ] }") && --depth == 0) return at + 1;
  }
  return at;
}

// Of the declaration that `code` starts with. A namespace's opening and its end are each one.
std::size_t declaration_length(Tokens code) {
  bool has_parameters = false, has_value = false;
  for (std::size_t at = 0; at < code.size();) {
    const Token& token = code[at];
    if (token.is_among("; }")) return at + 1;
    if (token.text == "{" && at > 0 &&
        (has_any(code.first(at), "namespace") || code[at - 1].text.starts_with('"')))
      return at + 1;
    const bool opens_parameters =
        token.text == "<" && at > 0 && code[at - 1].text == "template";  // which may have defaults
    has_parameters = has_parameters || token.text == "(";
    has_value = has_value || (token.text == "=" && !has_any(code.first(at), "operator"));
    at = opens_parameters || token.is_among("( [ {") ? after_group(code, at) : at + 1;
    // A constructor's initializers may have braces too.
    const bool goes_on = at < code.size() && code[at].is_among("{ , ;");
    if (token.text == "{" && has_parameters && !has_value && !goes_on) return at;
  }
  return code.size();
}

// A member that is defined outside its class goes by the class's name.
std::vector<std::string_view> names_declared(Tokens tokens) {
  std::vector<std::string_view> names;
  for (std::size_t at = 0; at < tokens.size();) {
    const std::size_t start = at;
    at = tokens[at].is_among("( [ {") ? after_group(tokens, at) : at + 1;
    if (!tokens[start].is_word()) continue;
    if (at < tokens.size() && tokens[at].text == "<") at = after_group(tokens, at);
    if (at == tokens.size() || !tokens[at].is_among("( [ { = , : ; final")) continue;
    std::size_t name = start;
    if (name >= 1 && tokens[name - 1].text == "~") --name;
    name =
        name >= 2 && tokens[name - 1].text == "::" && tokens[0].text != "using" ? name - 2 : start;
    if (!tokens[name].is_among(
            "struct union const noexcept __attribute__ alignas __align__ decltype"))
      names.push_back(tokens[name].text);
    if (tokens[at].text == "=" || (tokens[at].text == "(" && !names.empty())) break;
  }
  return names;
}

// Whether it has an effect on code that does not name it.
bool acts_unnamed(Tokens tokens) {
  const Tokens head(tokens.begin(), std::ranges::find(tokens, "{", &Token::text));
  return has_any(head, "enum operator static_assert") ||
         (has_any(head, "namespace") && !has_any(head, "="));
}

class Pruner {
 public:
  explicit Pruner(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) read(text);
    for (std::size_t file = 0; file < code_.size(); ++file) add_declarations(file);
  }

  void keep_all_named_by(Tokens wanted) {
    std::vector<Tokens> pending{wanted};
    for (const Declaration& declaration : declarations_) {
      if (declaration.is_kept) pending.push_back(declaration.tokens);
    }
    while (!pending.empty()) {
      const Tokens tokens = pending.back();
      pending.pop_back();
      for (std::size_t i = 0; i < tokens.size(); ++i) {
        if (i == 0 || !tokens[i - 1].is_among(". ->")) keep(tokens[i].text, pending);
      }
    }
  }

  std::vector<std::string> blanked(const std::vector<std::string>& texts) const {
    std::vector<std::string> result = texts;
    for (const auto& [file, tokens, is_kept] : declarations_) {
      if (is_kept) continue;
      for (const Token& token : tokens) {
        char* const first = result[file].data() + (token.text.data() - texts[file].data());
        std::replace_if(first, first + token.text.size(), [](char c) { return c != '\n'; }, ' ');
      }
    }
    return result;
  }

 private:
  struct Declaration {
    std::size_t file;
    Tokens tokens;
    bool is_kept;
  };

  void read(const std::string& text) {
    std::vector<Token>& code = code_.emplace_back();
    std::map<std::size_t, std::vector<Token>> directives;
    for (const Token& token : tokens_of(text))
      (token.directive == 0 ? code : directives[token.directive]).push_back(token);
    for (const auto& [number, tokens] : directives) {
      if (tokens.size() < 3 || tokens[1].text != "define") continue;
      std::vector<Token>& bodies = macros_[tokens[2].text];
      bodies.insert(bodies.end(), tokens.begin() + 3, tokens.end());
    }
  }

  void add_declarations(std::size_t file) {
    Tokens code = code_[file];
    // If conditions leave its braces unpaired, there is no telling where a declaration ends.
    if (std::ranges::count(code, "{", &Token::text) != std::ranges::count(code, "}", &Token::text))
      return declarations_.push_back({file, code, true});
    while (!code.empty()) {
      const Tokens tokens = code.first(declaration_length(code));
      code = code.subspan(tokens.size());
      add_declaration(file, tokens);
    }
  }

  void add_declaration(std::size_t file, Tokens tokens) {
    if (has_any(tokens, "__device__ __global__ __constant__ __shared__ __managed__"))
      return declarations_.push_back({file, tokens, true});
    const bool instantiates =
        tokens[0].text == "template" && tokens.size() > 1 && tokens[1].text != "<";
    // A local variable of the same name must not keep these.
    if (instantiates || has_any(tokens, "__host__ <<< ostream"))
      return declarations_.push_back({file, tokens, false});
    const bool opens_std = std::ranges::equal(tokens, using_std, {}, &Token::text);
    const std::vector<std::string_view> names = opens_std ? std_in_kernels : names_declared(tokens);
    const bool is_kept =
        !opens_std && (names.empty() || acts_unnamed(tokens) || may_expand_to_more(tokens));
    for (const std::string_view name : names) by_name_[name].push_back(declarations_.size());
    declarations_.push_back({file, tokens, is_kept});
  }

  bool may_expand_to_more(Tokens tokens) const {
    const auto macro = macros_.find(tokens[0].text);
    return macro != macros_.end() &&
           (has_any(macro->second, "{ } ;") || (tokens.size() > 1 && tokens[1].text == "("));
  }

  void keep(std::string_view name, std::vector<Tokens>& pending) {
    if (!named_.insert(name).second) return;
    if (const auto macro = macros_.find(name); macro != macros_.end())
      pending.emplace_back(macro->second);
    for (const std::size_t place : by_name_[name]) {
      declarations_[place].is_kept = true;
      pending.push_back(declarations_[place].tokens);
    }
  }

  std::vector<std::vector<Token>> code_;  // of each text, less its directives
  std::map<std::string_view, std::vector<Token>> macros_;
  std::vector<Declaration> declarations_;
  std::map<std::string_view, std::vector<std::size_t>> by_name_;
  std::set<std::string_view> named_;
};

}  // namespace

std::vector<std::string> without_host_code(const std::vector<std::string>& texts,
                                           const std::string& wanted) {
  Pruner pruner(texts);
  pruner.keep_all_named_by(tokens_of(wanted));
  return pruner.blanked(texts);
}

}  // namespace gpuhost::kernel
