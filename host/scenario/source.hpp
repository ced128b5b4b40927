// The text of a scenario or a kernel file, from a file or a pipe.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gpuhost::scenario {

struct Source {
  std::string text;              // valid UTF-8, with no byte-order mark
  std::string hash;              // of the file as it is
  std::filesystem::path folder;  // absolute: what its relative paths start from
};

// "-" is standard input. Throws ScenarioError, which calls the file a `noun`, such as "scenario".
Source read_source(const std::string& path, std::string_view noun);

}  // namespace gpuhost::scenario
