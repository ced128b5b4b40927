#include "kernel/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/regex.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "kernel/host_code.hpp"
#include "kernel/prelude.hpp"
#include "kernel/signature.hpp"
#include "kernel/system_headers.hpp"

namespace gpuhost::kernel {
namespace {
namespace fs = std::filesystem;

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

// From Hopper on this is the "a" target, such as sm_90a, with the instructions that only that
// architecture has. For a card that is newer than NVRTC, it is the PTX of the latest earlier
// architecture that NVRTC knows. The driver finishes that, and such instructions are then missing.
std::string architecture_for(std::uint32_t compute_capability) {
  const std::set<std::uint32_t>& known = nvrtc_architectures();
  const auto later = known.lower_bound(compute_capability);
  if (!known.contains(compute_capability) && later != known.begin())
    return fmt::format("compute_{}", *std::prev(later));
  return fmt::format("sm_{}{}", compute_capability, compute_capability >= 90 ? "a" : "");
}

std::vector<std::string> options_for(const Unit& unit, const SystemHeaders& headers,
                                     std::uint32_t compute_capability) {
  // NVRTC refuses these options of nvcc's, and always does what they ask.
  Regex is_implied("^(-O[123]|--?expt-relaxed-constexpr|--?(expt-)?extended-lambda)$");
  Regex is_old_dialect(R"(^--?std=c\+\+1[14]$)"), names_architecture("^(-arch|--gpu-architecture)");
  // The default is C++17. A request for C++11 gets C++14, which signature_source needs; and either
  // gets C++17 if the source uses CUDA 13's libcu++, which refuses anything older.
  const bool needs_17 = headers.use_libcudacxx && std::stoi(nvrtc_version()) >= 13;
  const std::string oldest_dialect = needs_17 ? "-std=c++17" : "-std=c++14";
  std::vector<std::string> options;
  bool has_architecture = false;
  for (const std::string& option : unit.options) {
    if (is_implied.search(option)) continue;
    options.push_back(is_old_dialect.search(option) ? oldest_dialect : option);
    has_architecture = has_architecture || names_architecture.search(option);
  }
  if (!has_architecture) options.push_back("-arch=" + architecture_for(compute_capability));
  options.insert(options.end(),
                 {"-default-device", "-device-int128", "--pre-include=gpuhost_prelude.h",
                  "-I" + unit.sources.files[0].parent_path().string()});
  for (const auto* folders : {&unit.include_dirs, &toolkit_include_dirs()}) {
    for (const fs::path& folder : *folders) options.push_back("-I" + folder.string());
  }
  return options;
}

// The program without its host code; nothing if it has none. `wanted` has the names that are used
// from outside the sources.
std::optional<Program> device_part_of(Program program, const Sources& sources,
                                      const std::string& wanted) {
  const std::vector<std::string> texts = without_host_code(sources.texts, wanted);
  if (texts == sources.texts) return std::nullopt;
  program.text = texts[0] + '\n' + signature_source;
  for (const auto& [name, places] : sources.named) {
    if (places.size() > 1) continue;  // only its place on disk tells which is meant
    const std::size_t place = *places.begin();
    // One copy for all of a file's names, so that its #pragma once holds.
    const std::string copy = fmt::format("gpuhost_header_{}", place);
    program.headers[copy] =
        fmt::format("#line 1 \"{}\"\n{}", sources.files[place].string(), texts[place]);
    program.headers[name] = include_line(copy);
  }
  return program;
}

}  // namespace

Program program_for(const Unit& unit, const std::vector<std::string>& functions,
                    const std::vector<std::string>& symbols, const Scope& scope,
                    std::uint32_t compute_capability) {
  const Sources& sources = unit.sources;
  const SystemHeaders system = system_headers_for(unit);
  Program program{.path = sources.files[0],
                  .text = sources.texts[0] + '\n' + signature_source,
                  .options = options_for(unit, system, compute_capability)};
  for (const std::string& function : functions) {
    const std::string instance = with_values(function, scope);
    program.names.insert(program.names.end(), {instance, signature_expression(instance)});
  }
  for (const std::string& symbol : symbols) program.names.push_back('&' + symbol);

  std::string define, undefine;
  for (const Param& tuned : scope) {
    if (!unit.macros.contains(tuned.name)) continue;
    define += fmt::format("#define {} {}\n", tuned.name, source_text(tuned.value));
    undefine += fmt::format("#undef {}\n", tuned.name);
  }
  std::string prelude = prelude_for(sources.vocabulary) + define;
  for (const std::string& name : system.implied) prelude += include_line(name);
  program.headers["gpuhost_prelude.h"] = prelude;
  for (const auto& [name, text] : system.texts)
    program.headers[name] = without_macros(text, undefine, define);

  const std::string wanted = define + join(program.names, " ") + ' ' + join(unit.options, " ");
  program.fallback = [program, &sources, wanted] {
    return device_part_of(program, sources, wanted);
  };
  return program;
}

}  // namespace gpuhost::kernel
