#include "device/kernel_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <cctype>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <set>

#include "core/strings.hpp"

namespace gpuhost::device {
namespace {

using Words = std::vector<std::string>;
using Namesakes = std::map<std::string, std::set<std::string>>;  // the words of each full name

std::string demangled(const std::string& mangled) {
  int status = 0;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, &status), std::free);
  // A C name such as "f" would be read as a type.
  return name && mangled.starts_with("_Z") ? name.get() : mangled;
}

// Without its namespaces, template arguments and parameters.
std::string plain_name(const std::string& full) {
  std::string name;
  int depth = 0;
  for (const char c : full) {
    if (c == '<' || c == '(') ++depth;
    if (depth == 0) name += c;
    if (c == '>' || c == ')') --depth;
  }
  return name.substr(name.find_last_of(": ") + 1);
}

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

Words words_of(const std::string& full) {
  Words words;
  boost::split(words, full, std::not_fn(is_in_word));
  std::erase(words, "");
  return words;
}

// The long words among its template arguments, but for namespaces and parameters, the last first.
// In a library's general kernel, that one tends to name the operation.
Words telling_words(const std::string& full) {
  constexpr std::size_t least_length = 10;
  Words words;
  std::string word;
  int brackets = 0, parentheses = 0;
  for (const char c : full) {
    if (is_in_word(c)) {
      word += c;
      continue;
    }
    if (word.size() >= least_length && c != ':' && brackets > 0 && parentheses == 0)
      words.insert(words.begin(), word);
    word.clear();
    brackets += static_cast<int>(c == '<') - static_cast<int>(c == '>');
    parentheses += static_cast<int>(c == '(') - static_cast<int>(c == ')');
  }
  return words;
}

// Its most telling word; and for each namesake that has all those chosen so far, one that it lacks.
std::string detail_of(const std::string& full, const Namesakes& all) {
  Words words = telling_words(full), chosen;
  const auto is_common = [&](const std::string& word) {
    return std::ranges::all_of(all, [&](const auto& one) { return one.second.contains(word); });
  };
  const auto own = std::ranges::find_if_not(words, is_common);
  if (!words.empty()) chosen.push_back(own != words.end() ? *own : words.front());
  std::ranges::copy(words_of(full), std::back_inserter(words));
  for (const auto& other : all) {
    const auto lacks = [&](const std::string& word) { return !other.second.contains(word); };
    if (std::ranges::any_of(chosen, lacks)) continue;
    if (const auto word = std::ranges::find_if(words, lacks); word != words.end())
      chosen.push_back(*word);
  }
  return join(chosen, ", ");
}

}  // namespace

void name_kernels(std::vector<KernelRecord>& kernels) {
  std::map<std::string, Namesakes> by_name;
  for (KernelRecord& kernel : kernels) {
    kernel.name = demangled(kernel.name);
    const Words words = words_of(kernel.name);
    by_name[plain_name(kernel.name)][kernel.name] = {words.begin(), words.end()};
  }
  std::map<std::string, std::string> details;  // by full name
  for (const auto& [name, namesakes] : by_name) {
    std::map<std::string, int> uses;
    for (const auto& [full, words] : namesakes) {
      std::string& detail = details[full] = detail_of(full, namesakes);
      // Some differ only in the order of their words.
      if (const int use = ++uses[detail]; use > 1)
        detail += (detail.empty() ? "#" : " #") + std::to_string(use);
    }
  }
  for (KernelRecord& kernel : kernels) {
    kernel.detail = details[kernel.name];
    kernel.name = plain_name(kernel.name);
  }
}

}  // namespace gpuhost::device
