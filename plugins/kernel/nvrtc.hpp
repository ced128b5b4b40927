// NVRTC, opened at run time. All here throw Failure, which skips the case if there is no NVRTC.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace gpuhost::kernel {

// All that a compilation depends on, but for the files that it includes.
struct Program {
  std::string path, text;
  std::vector<std::string> options;
  std::map<std::string, std::string> headers;  // by name, to be found before any on disk
  std::vector<std::string> names;  // of functions and variables, whose mangled names are wanted
  // What to compile in its place if the compiler finds an error. It is made from the members above,
  // so a cache's key need not cover it.
  std::function<std::optional<Program>()> fallback;
};

struct Binary {
  std::string image;                 // a cubin; or PTX, for a virtual architecture
  std::vector<std::string> lowered;  // the mangled name for each of Program::names
  std::vector<std::string> headers;  // the user's, that it was made from
};

Binary compile_program(const Program& program);
// Such as "sm_90"; empty for a cubin.
std::string ptx_target(const Binary& binary);
// The files that it would read now, other than the toolkit's; or nothing, if NVRTC does not say.
std::optional<std::vector<std::string>> headers_of(const Program& program);
// Whether a log, NVRTC's or the driver's, tells of too many registers or too much shared memory.
bool asks_too_much(const std::string& log);

std::string nvrtc_version();  // "13.0"
// The compute capabilities that it can compile for.
const std::set<std::uint32_t>& nvrtc_architectures();
// Changes when NVRTC is replaced, even by one of the same version.
std::string nvrtc_identity();
// Where the toolkit's headers are, CUB's too.
const std::vector<std::filesystem::path>& toolkit_include_dirs();

}  // namespace gpuhost::kernel
