#include "kernel/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/strings.hpp"
#include "core/units.hpp"
#include "kernel/signature.hpp"

namespace gpuhost::kernel {
namespace {
namespace fs = std::filesystem;

// What nvcc gives a source that includes nothing, and NVRTC does not.
constexpr const char* prelude = R"(
#define INFINITY (__int_as_float(0x7f800000))
#define NAN (__int_as_float(0x7fc00000))
#define INT_MAX 0x7fffffff
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffU
#define M_PI 3.14159265358979323846
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
)";

constexpr const char* math_header = R"(
namespace std {
using ::abs, ::ceil, ::cos, ::erf, ::exp, ::exp2, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::isinf,
    ::isnan, ::log, ::log2, ::pow, ::round, ::sin, ::sqrt, ::tan, ::tanh;
}
)";

// libcu++'s is empty under NVRTC.
constexpr const char* float_header = R"(
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
)";

std::optional<fs::path> find_in_toolkit(const std::string& name) {
  for (const fs::path& folder : toolkit_include_dirs()) {
    std::error_code absent;
    if (fs::exists(folder / name, absent)) return folder / name;
  }
  return std::nullopt;
}

std::string include_line(const fs::path& path) { return "#include \"" + path.string() + "\"\n"; }

// cub.cuh also has the device-wide algorithms, which are host code.
std::string cub_for_kernels(const fs::path& cub) {
  std::set<fs::path> headers;
  for (const char* level : {"thread", "warp", "block"}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(cub / level)) {
      if (entry.is_regular_file()) headers.insert(entry.path());
    }
  }
  std::string text;
  for (const fs::path& header : headers) text += include_line(header);
  return text;
}

// NVRTC has no standard library. What it has built in stands in for that, or else libcu++ does;
// and what neither has is empty, since a kernel cannot be using it.
std::optional<std::string> system_header(const std::string& name) {
  const auto among = [&](std::string_view names) {
    return std::ranges::count(split(names, ' '), name) != 0;
  };
  if (among("cmath math.h")) return math_header;
  if (among("cfloat float.h")) return float_header;
  if (among("assert.h cassert cstdio stdio.h cstdlib stdlib.h cstring string.h cuda.h "
            "cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h"))
    return "";
  if (const std::optional<fs::path> own = find_in_toolkit(name))
    return name == "cub/cub.cuh" ? cub_for_kernels(own->parent_path()) : include_line(*own);
  const std::string standard = name.ends_with(".h") ? 'c' + name.substr(0, name.size() - 2) : name;
  if (const std::optional<fs::path> similar = find_in_toolkit("cuda/std/" + standard)) {
    return include_line(*similar) +
           "namespace cuda::std {}\nnamespace std { using namespace ::cuda::std; }\n";
  }
  return name.find_first_of("./") == std::string::npos ? std::optional("") : std::nullopt;
}

// A library's own names, such as CUB's BLOCK_THREADS, must not be taken for the tuned macros. Its
// headers may include each other through this, and NVRTC has no push_macro.
std::string without_macros(const std::string& header, const std::string& undefine,
                           const std::string& define) {
  return fmt::format(
      "#ifdef GPUHOST_IN_LIBRARY\n{0}#else\n#define GPUHOST_IN_LIBRARY\n{1}{0}{2}"
      "#undef GPUHOST_IN_LIBRARY\n#endif\n",
      header, undefine, define);
}

std::string source_text(const Value& value) {
  const auto* real = std::get_if<double>(&value);
  return real != nullptr ? fmt::format("{:#}", *real) : show_value(value);
}

// Puts values for the names among its template arguments.
std::string with_values(const std::string& function, const Scope& scope) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  auto at = std::ranges::find(function, '<');
  std::string text(function.begin(), at);
  while (at != function.end()) {
    const auto end = in_word(*at) ? std::find_if_not(at, function.end(), in_word) : at + 1;
    const std::string word(std::exchange(at, end), end);
    const auto named = std::ranges::find(scope, word, &Param::name);
    text += named != scope.end() ? source_text(named->value) : word;
  }
  return text;
}

// From Hopper on, with the instructions that only this architecture has.
std::vector<std::string> options_for(const Kernel& kernel, std::uint32_t compute_capability) {
  std::vector<std::string> options = kernel.options;
  const auto names_architecture = [](const std::string& option) {
    return option.starts_with("-arch") || option.starts_with("--gpu-architecture");
  };
  if (std::ranges::none_of(options, names_architecture))
    options.push_back(
        fmt::format("-arch=sm_{}{}", compute_capability, compute_capability >= 90 ? "a" : ""));
  options.insert(options.end(), {"-default-device", "--pre-include=gpuhost_prelude.h",
                                 "-I" + kernel.sources.files[0].parent_path().string()});
  for (const auto* folders : {&kernel.include_dirs, &toolkit_include_dirs()}) {
    for (const fs::path& folder : *folders) options.push_back("-I" + folder.string());
  }
  return options;
}

}  // namespace

Program program_for(const Kernel& kernel, const Scope& scope,
                    const std::vector<std::string>& symbols, std::uint32_t compute_capability) {
  const Sources& sources = kernel.sources;
  const std::string function = with_values(kernel.function, scope);
  Program program{.path = sources.files[0],
                  .text = sources.texts[0] + '\n' + signature_source,
                  .options = options_for(kernel, compute_capability),
                  .names = {function, signature_expression(function)}};
  for (const std::string& symbol : symbols) program.names.push_back('&' + symbol);

  std::string define, undefine;
  for (const Param& tuned : std::span(scope).last(kernel.tunables.size())) {
    if (std::ranges::find(kernel.tunables, tuned.name, &Tunable::name)->is_template_argument)
      continue;
    define += fmt::format("#define {} {}\n", tuned.name, source_text(tuned.value));
    undefine += fmt::format("#undef {}\n", tuned.name);
  }
  program.headers["gpuhost_prelude.h"] = prelude + define;
  for (const std::string& name : sources.system_headers) {
    if (const std::optional<std::string> header = system_header(name))
      program.headers[name] = without_macros(*header, undefine, define);
  }
  return program;
}

}  // namespace gpuhost::kernel
