// What stands in for the headers that a source includes from the system and from the toolkit.
#pragma once

#include <map>

#include "kernel/kernel_file.hpp"

namespace gpuhost::kernel {

struct SystemHeaders {
  std::map<std::string, std::string> texts;  // by name
  std::vector<std::string> implied;  // those that the source needs, and nvcc includes unasked
  bool use_libcudacxx = false;
};

// One that is not among them is left for the compiler to find or to miss. Throws Failure.
SystemHeaders system_headers_for(const Unit& unit);

std::string include_line(const std::filesystem::path& path);

}  // namespace gpuhost::kernel
