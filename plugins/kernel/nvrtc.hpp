// NVRTC, opened at run time. All here throw Failure, which skips the case if there is no NVRTC.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gpuhost::kernel {

// All that a compilation depends on, but for the files that it includes.
struct Program {
  std::string path, text;
  std::vector<std::string> options;
  std::map<std::string, std::string> headers;  // by name, to be found before any on disk
  std::vector<std::string> names;              // to be lowered
};

struct Binary {
  std::string cubin;
  std::vector<std::string> lowered;  // for each of Program::names
  std::vector<std::string> headers;  // the user's, that it was made from
};

Binary compile_program(const Program& program);
// The files that it would read now, other than the toolkit's; or nothing, if NVRTC does not say.
std::optional<std::vector<std::string>> headers_of(const Program& program);

std::string nvrtc_version();  // "13.0"
// Changes when NVRTC is replaced, even by one of the same version.
std::string nvrtc_identity();
// Where the toolkit's headers are, CUB's too.
const std::vector<std::filesystem::path>& toolkit_include_dirs();

}  // namespace gpuhost::kernel
