#include "kernel/system_headers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/regex.hpp"
#include "core/strings.hpp"
#include "kernel/nvrtc.hpp"
#include "kernel/prelude.hpp"

namespace gpuhost::kernel {
namespace {
namespace fs = std::filesystem;

// NVRTC or the prelude has all that a kernel can use of these.
constexpr const char* built_in =
    R"((assert|float|limits|stdio|stdlib|string)\.h|c(assert|float|limits|stdio|stdlib|string)|)"
    R"(algorithm|stddef\.h|stdbool\.h|cuda_runtime(_api)?\.h|device_launch_parameters\.h)";

// A kernel can use nothing of these.
constexpr const char* host_only =
    R"((ctype|dlfcn|errno|fcntl|fenv|getopt|locale|malloc|memory|omp|pthread|signal|stdarg|strings|)"
    R"(time|unistd|mpi|nccl|nvml|nvrtc|cuda_profiler_api|cudaProfiler|nvToolsExt)\.h|)"
    R"((sys|bits|nvtx3|torch|ATen|c10|pybind11|cub/device)/.*|)"
    R"(thrust/((device|host)_vector|device_ptr|execution_policy|copy|fill|reduce|scan|sequence|sort|)"
    R"(transform)\.h)";

// Nor of these, but for the number types that they include.
constexpr const char* host_libraries = R"(cu(blas|dnn|solver|sparse)\w*\.h)";

constexpr const char* built_on_libcudacxx = R"((cuda|cub|thrust)/.*|cooperative_groups.*)";

bool is_one_of(const char* pattern, const std::string& name) {
  return Regex(fmt::format("^({})$", pattern)).search(name).has_value();
}

std::optional<fs::path> find_in(const std::vector<fs::path>& folders, const std::string& name) {
  for (const fs::path& folder : folders) {
    std::error_code absent;
    if (fs::is_regular_file(folder / name, absent)) return folder / name;
  }
  return std::nullopt;
}

std::optional<fs::path> find_in_toolkit(const std::string& name) {
  return find_in(toolkit_include_dirs(), name);
}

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

std::string number_types() {
  std::string text;
  for (const char* name : {"cuComplex.h", "cuda_fp16.h", "cuda_bf16.h"}) {
    if (const std::optional<fs::path> path = find_in_toolkit(name)) text += include_line(*path);
  }
  return text;
}

// The prelude's functions of the same names would hide libcu++'s.
std::string complex_functions() {
  std::string text = "#ifndef GPUHOST_COMPLEX\n#define GPUHOST_COMPLEX\nnamespace std {\n";
  for (const std::string& name :
       split("abs acos acosh asin asinh atan atanh cos cosh exp log log10 "
             "pow sin sinh sqrt tan tanh",
             ' ')) {
    text += fmt::format(
        "template <class __T, class... __More> auto {0}(const complex<__T>& __z, __More... __more)"
        " -> decltype(::cuda::std::{0}(__z, __more...)) {{ return ::cuda::std::{0}(__z, "
        "__more...); }}\n",
        name);
  }
  return text + "}\n#endif\n";
}

// cuda.h is read only for a source that uses it, since the names of its parameters, such as N,
// clash with many sources' macros.
bool uses_driver_names(const Vocabulary& vocabulary) {
  Regex is_driver_name("^(CU[a-z_]|CUDA_VERSION$|cuuint|cudaTypedefs$)");
  return !vocabulary.declared.contains("CUtensorMap") &&
         std::ranges::any_of(vocabulary.words, [&](const std::string& word) {
           return is_driver_name.search(word).has_value();
         });
}

// The text that stands in for a header; nothing if the compiler is to look for it. A standard
// header that neither the prelude nor libcu++ covers is empty, since a kernel cannot be using it.
std::optional<std::string> system_header(const std::string& name, const Vocabulary& vocabulary) {
  if (is_one_of(R"(cmath|math\.h)", name)) return math_functions();
  if (is_one_of(R"(c(stdint|inttypes)|(stdint|inttypes)\.h)", name)) return integer_types();
  if (is_one_of(built_in, name) || is_one_of(host_only, name)) return "";
  if (name == "cstddef" && !vocabulary.words.contains("byte")) return "";
  if (name == "cuda.h" && !uses_driver_names(vocabulary)) return "";
  if (is_one_of(host_libraries, name)) return number_types();
  if (const std::optional<fs::path> own = find_in_toolkit(name))
    return name == "cub/cub.cuh" ? cub_for_kernels(own->parent_path()) : include_line(*own);
  const std::string standard = name.ends_with(".h") ? 'c' + name.substr(0, name.size() - 2) : name;
  if (const std::optional<fs::path> similar = find_in_toolkit("cuda/std/" + standard)) {
    return include_line(*similar) +
           "namespace cuda { namespace std {} }\nnamespace std { using namespace ::cuda::std; }\n" +
           (standard.ends_with("complex") ? complex_functions() : "");
  }
  return name.find_first_of("./") == std::string::npos ? std::optional("") : std::nullopt;
}

// These take too long to compile for the prelude to have them always.
std::vector<std::string> implied_headers(const Vocabulary& vocabulary) {
  constexpr std::pair<const char*, const char*> headers[] = {
      {"limits", "numeric_limits"},
      {"type_traits",
       R"((is|remove|make_(un)?signed|enable_if|conditional|common_type|decay)(_\w+)?|)"
       "integral_constant|(true|false)_type"}};
  std::vector<std::string> implied;
  if (vocabulary.words.contains("CUtensorMap")) implied.emplace_back("cuda.h");
  if (vocabulary.declared.contains("std")) return implied;
  for (const auto& header : headers) {
    const auto is_in_it = [&](const std::string& name) { return is_one_of(header.second, name); };
    if (std::ranges::any_of(vocabulary.from_std, is_in_it)) implied.emplace_back(header.first);
  }
  return implied;
}

}  // namespace

SystemHeaders system_headers_for(const Unit& unit) {
  const Sources& sources = unit.sources;
  std::vector<fs::path> own_folders = unit.include_dirs;
  own_folders.push_back(sources.files[0].parent_path());
  std::set<std::string> names = sources.system_headers;
  const auto add = [&](const std::string& name) {
    const bool is_own = find_in(own_folders, name) || sources.named.contains(name);
    if (!is_own) names.insert(name);
    return !is_own;
  };

  SystemHeaders headers;
  for (const std::string& name : implied_headers(sources.vocabulary)) {
    if (add(name)) headers.implied.push_back(name);
  }
  // The toolkit's own headers include these.
  for (const char* name : {"assert.h", "math.h", "stddef.h", "stdint.h", "stdlib.h", "string.h"})
    add(name);
  for (const std::string& name : names) {
    const std::optional<std::string> text = system_header(name, sources.vocabulary);
    if (!text) continue;
    headers.texts[name] = *text;
    if (text->find("/cuda/std/") != std::string::npos ||
        (!text->empty() && is_one_of(built_on_libcudacxx, name)))
      headers.use_libcudacxx = true;
  }
  return headers;
}

std::string include_line(const fs::path& path) { return "#include \"" + path.string() + "\"\n"; }

}  // namespace gpuhost::kernel
