// What stands in for the headers that a source includes from the system and from the toolkit:
// - The toolkit's own are read. <cub/cub.cuh> gives all but the device-wide algorithms.
// - For a standard header that libcu++ has, such as <type_traits>, its names are put in std.
// - A host header, such as <iostream> or <torch/extension.h>, is empty. Those of cuBLAS and its
//   like still bring half and cuComplex.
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
