#include "kernel/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/hash.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "kernel/includes.hpp"
#include "kernel/signature.hpp"

namespace gpuhost::kernel {
namespace {
namespace fs = std::filesystem;

// What nvcc gives a source that includes nothing, and NVRTC does not.
constexpr const char* prelude = R"(
#define INFINITY (__builtin_huge_valf())
#define NAN (__builtin_nanf(""))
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

// NVRTC has no standard library. The toolkit's stands in for it, or what is built in does.
std::optional<std::string> standard_header(const std::string& name) {
  const auto among = [&](std::string_view names) {
    return std::ranges::count(split(names, ' '), name) != 0;
  };
  if (among("cmath math.h")) return math_header;
  if (among("assert.h cassert cstdio stdio.h cstdlib stdlib.h cstring string.h cuda.h "
            "cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h"))
    return "";
  std::string own = name;
  if (among("float.h limits.h stddef.h stdint.h")) {
    own = 'c' + name.substr(0, name.find('.'));
  } else if (!among("array cfloat climits cstddef cstdint limits tuple type_traits utility")) {
    return std::nullopt;
  }
  return fmt::format("#include <cuda/std/{}>\nnamespace std {{ using namespace ::cuda::std; }}\n",
                     own);
}

std::optional<std::string> toolkit_header(const std::string& name) {
  for (const fs::path& folder : toolkit_include_dirs()) {
    std::error_code absent;
    if (fs::exists(folder / name, absent))
      return fmt::format("#include \"{}\"\n", (folder / name).string());
  }
  return std::nullopt;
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

// Puts values for the names among its template arguments, and notes those names.
std::string with_values(const std::string& function, const Scope& scope,
                        std::set<std::string>& used) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  auto at = std::ranges::find(function, '<');
  std::string text(function.begin(), at);
  while (at != function.end()) {
    const auto end = in_word(*at) ? std::find_if_not(at, function.end(), in_word) : at + 1;
    const std::string word(std::exchange(at, end), end);
    const auto named = std::ranges::find(scope, word, &Param::name);
    if (named != scope.end()) used.insert(word);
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
  std::set<std::string> template_arguments;
  const std::string function = with_values(kernel.function, scope, template_arguments);
  Program program{.path = sources.files[0],
                  .text = sources.texts[0] + '\n' + signature_source,
                  .options = options_for(kernel, compute_capability),
                  .names = {function, signature_expression(function)}};
  for (const std::string& symbol : symbols) program.names.push_back('&' + symbol);
  for (std::size_t i = 1; i < sources.texts.size(); ++i)
    program.included += hash_text(sources.texts[i]);

  std::string define, undefine;
  for (const Param& tuned : std::span(scope).last(kernel.tunables.size())) {
    if (template_arguments.contains(tuned.name) && has_template_parameter(sources, tuned.name))
      continue;
    define += fmt::format("#define {} {}\n", tuned.name, source_text(tuned.value));
    undefine += fmt::format("#undef {}\n", tuned.name);
  }
  program.headers["gpuhost_prelude.h"] = prelude + define;
  for (const std::string& name : sources.system_headers) {
    std::optional<std::string> header = standard_header(name);
    if (!header) header = toolkit_header(name);
    if (header) program.headers[name] = without_macros(*header, undefine, define);
  }
  return program;
}

}  // namespace gpuhost::kernel
