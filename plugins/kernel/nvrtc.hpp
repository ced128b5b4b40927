// NVRTC, opened at run time. All here throw Failure, which skips the case if there is no NVRTC.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace gpuhost::kernel {

// All that a compilation depends on.
struct Program {
  std::string path, text;
  std::vector<std::string> options;
  std::map<std::string, std::string> headers;  // by name, to be found before any on disk
  std::vector<std::string> names;              // to be lowered
  std::string included;                        // a hash of the user's other files
};

struct Binary {
  std::string cubin;
  std::vector<std::string> lowered;  // for each of Program::names
};

Binary compile_program(const Program& program);

std::string nvrtc_version();  // "13.0"
// Changes when NVRTC is replaced, even by one of the same version.
std::string nvrtc_identity();
// Where the toolkit's headers are, CUB's too.
const std::vector<std::filesystem::path>& toolkit_include_dirs();

}  // namespace gpuhost::kernel
