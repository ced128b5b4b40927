#include "cli/build_recipe.hpp"

#include <algorithm>
#include <climits>
#include <initializer_list>
#include <sstream>
#include <string_view>

#include <fmt/core.h>

#include "cli/architectures.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "plugins/install_paths.hpp"
#include "runner/process/programs.hpp"
#include "runner/process/worker_pool.hpp"

namespace gpuhost::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// What `variable` names, which may be a command such as "ccache g++"; or else the first of `usual`.
Words find_compiler(const char* variable, const Words& usual, const char* if_none) {
  const std::string chosen = environment(variable);
  Words words = !runner::find_program(chosen).empty() ? Words{chosen} : split(chosen, ' ');
  std::erase(words, "");
  if (words.empty()) {
    for (const std::string& name : usual) {
      if (const std::string path = runner::find_program(name); !path.empty()) return {path};
    }
    throw InputError(if_none);
  }
  words.front() = runner::find_program(words.front());
  if (words.front().empty()) {
    throw InputError(fmt::format("{} is \"{}\", but there is no such program; mend or unset it",
                                 variable, printable(chosen)));
  }
  return words;
}

bool mentions(const Words& flags, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(flags.begin(), flags.end(), [&](const std::string& flag) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](std::string_view prefix) { return flag.starts_with(prefix); });
  });
}

// A path that no compiler takes for an option or a response file.
std::string operand(const fs::path& path) {
  const std::string text = path.string();
  return text.starts_with('-') || text.starts_with('@') ? "./" + text : text;
}

fs::path sdk_file(const fs::path& path) {
  std::error_code ignored;
  if (fs::exists(path, ignored)) return path;
  throw InputError(
      fmt::format("the SDK is incomplete: {} is missing; keep gpuhost in the tree it came in",
                  printable(path.string())));
}

fs::path exports_map() { return sdk_file(plugins::shipped_cmake_dir() / "exports.map"); }
fs::path include_dir() {
  return sdk_file(plugins::shipped_include_dir() / "gpuhost").parent_path();
}

Words host_recipe(Words words, const char* standard, const fs::path& source, const fs::path& output,
                  const Words& flags) {
  append(words, {standard, "-O3", "-Wall", "-shared", "-fPIC", "-fvisibility=hidden", "-pthread"});
  append(words, {"-I" + include_dir().string(), operand(source), "-o", operand(output)});
  append(words, {"-Xlinker", "--version-script=" + exports_map().string()});
  // Clang leaves a sanitizer's symbols for the executable to supply.
  if (!mentions(flags, {"-fsanitize"})) words.emplace_back("-Wl,-z,defs");
  append(words, flags);
  words.emplace_back("-lm");
  return words;
}

// Unquoted, nvcc splits an option's value at commas, and a linker option's at spaces too.
std::string in_quotes(const std::string& value) { return '"' + value + '"'; }

// Lets the plugin find the toolkit's own libraries, such as cuBLAS, when it is loaded.
Words toolkit_run_path(const fs::path& nvcc) {
  std::error_code ignored;
  const fs::path root = fs::canonical(nvcc, ignored).parent_path().parent_path();
  for (const char* name : {"lib64", "lib"}) {
    const fs::path folder = root / name;
    if (fs::exists(folder / "libcudart_static.a", ignored)) {
      require_safe_for_nvcc(folder);
      return {"-Xlinker", in_quotes("-rpath=" + folder.string())};
    }
  }
  return {};
}

// The compute capabilities that `nvcc` lists, as in "sm_90".
std::vector<int> known_capabilities(Words nvcc) {
  nvcc.emplace_back("--list-gpu-code");
  const runner::MemoryFile listing;
  runner::run_program(nvcc, listing.descriptor());
  std::istringstream lines(listing.contents());
  std::vector<int> known;
  for (int capability = 0; lines.ignore(INT_MAX, '_') >> capability;) known.push_back(capability);
  return known;
}

std::vector<int> present_capabilities() {
  runner::WorkerPool workers;
  workers.begin_inventory(true);
  std::vector<int> present;
  for (const DeviceRecord& device : workers.inventory().devices) {
    if (device.kind == DeviceKind::cuda) present.push_back(device.compute_capability);
  }
  return present;
}

Words cuda_recipe(const fs::path& source, const fs::path& output, const Words& flags,
                  bool portable) {
  const Words nvcc = find_compiler("CUDACXX", {"nvcc"},
                                   "there is no nvcc on PATH, in CUDA_HOME or in /usr/local/cuda; "
                                   "install the CUDA Toolkit, or set CUDACXX. "
                                   "`gpuhost new NAME --cpu` writes a plugin that needs none");
  Words words = nvcc;
  for (const fs::path& path : {source, output, exports_map()}) require_safe_for_nvcc(path);

  // nvcc objects to an option that is given twice.
  const auto unless = [&](std::initializer_list<std::string_view> given, const Words& ours) {
    if (!mentions(flags, given)) append(words, ours);
  };
  unless({"-std", "--std"}, {"-std=c++17"});
  unless({"-O", "--optimize"}, {"-O3"});
  unless({"-G", "--device-debug"}, {"-lineinfo"});
  unless({"-cudart", "--cudart"}, {"-cudart=static"});
  unless({"-t", "--threads"}, {"--threads=0"});
  if (!mentions(flags, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"})) {
    append(words, gencode_flags(known_capabilities(nvcc),
                                portable ? std::vector<int>() : present_capabilities()));
  } else if (portable) {
    throw InputError("--portable chooses the architectures, so give nvcc none of your own");
  }
  if (const std::string host = environment("CUDAHOSTCXX"); !host.empty()) {
    unless({"-ccbin", "--compiler-bindir"}, {"-ccbin", host});
  }
  append(words, {"--extended-lambda", "-shared", "-Xcompiler=-fPIC,-fvisibility=hidden,-Wall"});
  append(words, {"-I", in_quotes(include_dir()), operand(source), "-o", operand(output)});
  append(words,
         {"-Xlinker", in_quotes("--version-script=" + exports_map().string()), "-Xlinker=-z,defs"});
  if (mentions(flags, {"-l", "--library", "-cudart", "--cudart"})) {
    append(words, toolkit_run_path(nvcc.front()));
  }
  append(words, flags);
  return words;
}

}  // namespace

void require_safe_for_nvcc(const fs::path& path) {
  const std::string whole = fs::absolute(path).string();
  const auto at = whole.find_first_of("$`\"\\\n");
  if (at == std::string::npos) return;
  throw InputError(fmt::format("nvcc cannot handle the '{}' in {}; rename it",
                               printable(whole.substr(at, 1)), printable(whole)));
}

Words build_recipe(const fs::path& source, const fs::path& output, const Words& flags,
                   bool portable) {
  const std::string extension = source.extension().string();
  if (extension == ".cu") return cuda_recipe(source, output, flags, portable);
  if (extension == ".cpp" || extension == ".cc" || extension == ".cxx") {
    return host_recipe(find_compiler("CXX", {"c++", "g++", "clang++"},
                                     "there is no C++ compiler on PATH; install g++, or set CXX"),
                       "-std=c++17", source, output, flags);
  }
  if (extension == ".c") {
    return host_recipe(find_compiler("CC", {"cc", "gcc", "clang"},
                                     "there is no C compiler on PATH; install gcc, or set CC"),
                       "-std=gnu11", source, output, flags);
  }
  throw InputError(fmt::format("cannot build {}: a plugin's source is a .cu, .cpp or .c file",
                               printable(source.string())));
}

}  // namespace gpuhost::cli
