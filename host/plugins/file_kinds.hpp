// The kinds of file that a plugin can come in, by their endings.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace gpuhost::plugins {

inline constexpr std::array source_endings{".cu", ".cpp", ".cc", ".cxx", ".c"};

// It must be compiled into a plugin first.
inline bool is_source_file(std::string_view name) {
  return std::ranges::any_of(source_endings,
                             [&](const char* ending) { return name.ends_with(ending); });
}
inline bool is_python_file(std::string_view name) { return name.ends_with(".py"); }
inline bool is_kernel_file(std::string_view name) { return name.ends_with(".kernel.toml"); }
// It is a plugin as it stands.
inline bool is_loadable_file(std::string_view name) {
  return name.ends_with(".so") || is_python_file(name) || is_kernel_file(name);
}
inline bool is_plugin_file(std::string_view name) {
  return is_loadable_file(name) || is_source_file(name);
}

}  // namespace gpuhost::plugins
