// The names that sources use and declare, going by their tokens alone.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace gpuhost::kernel {

struct Vocabulary {
  std::set<std::string> words;
  std::set<std::string> from_std;  // written with std::
  // In any scope, and under any condition. An alias has the last words of each type that it is
  // given, such as "unsigned int"; anything else has an empty text.
  std::map<std::string, std::set<std::string>> declared;
};

Vocabulary vocabulary_of(const std::vector<std::string>& texts);

}  // namespace gpuhost::kernel
