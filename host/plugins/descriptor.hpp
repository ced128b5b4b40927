// What a plugin says of itself, as plain values that outlive the library.
#pragma once

#include <algorithm>
#include <cctype>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/enums.hpp"
#include "results/outcome.hpp"

namespace gpuhost::plugins {

struct ParamInfo {
  std::string name;
  std::string help;
  Value fallback;                    // the default, whose alternative is the parameter's type
  Value min, max;                    // for integers and reals; both included
  std::vector<std::string> choices;  // for text; empty if any text will do
  bool is_size = false;
};

struct VariantInfo {
  std::string name;
  std::string summary;
  DeviceKind device = DeviceKind::cpu;
  bool faulty = false;
  bool built = true;
  bool fresh_inputs = true;
  bool compiles = false;  // it has code that can be compiled ahead
  std::vector<Tunable> tunables;
  std::vector<std::string> rules;
};

inline constexpr std::size_t longest_name = 64;

// Of a plugin, a variant, a parameter or a tunable.
inline bool is_name(std::string_view text) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return !text.empty() && text.size() <= longest_name && std::ranges::all_of(text, allowed);
}

// Case ids use these beside parameters and tunables, so none of those may have them.
inline bool is_reserved_name(std::string_view name) { return name == "cache" || name == "timer"; }

struct PluginInfo {
  std::string name;
  std::string summary;
  std::string version;
  std::string path;  // absolute
  std::vector<VariantInfo> variants;
  std::vector<ParamInfo> params;
  std::vector<std::string> sources;  // relative to the folder of `path`
  // Only if gpuhost built it: its source and the other files that the compiler read.
  std::vector<FileRecord> built_from;
  std::shared_ptr<void> build;  // keeps the in-memory file that `path` then names

  const std::string& users_path() const { return built_from.empty() ? path : built_from[0].path; }
};

// `set` followed by the defaults of the plugin's other parameters.
inline std::vector<Param> with_defaults(const PluginInfo& plugin, std::vector<Param> set = {}) {
  for (const ParamInfo& param : plugin.params) {
    if (std::ranges::count(set, param.name, &Param::name) == 0)
      set.push_back({param.name, param.fallback});
  }
  return set;
}

}  // namespace gpuhost::plugins
