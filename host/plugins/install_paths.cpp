#include "plugins/install_paths.hpp"

namespace gpuhost::plugins {
namespace {
namespace fs = std::filesystem;

fs::path shipped(const char* installed, const char* built) {
  const fs::path folder = executable_path().parent_path(), prefix = folder.parent_path();
  std::error_code ignored;
  const bool is_installed = folder.filename() == "bin" && fs::exists(prefix / installed, ignored);
  return is_installed ? prefix / installed : folder / built;
}

}  // namespace

fs::path executable_path() { return fs::read_symlink("/proc/self/exe"); }
fs::path shipped_plugins_dir() { return shipped("lib/gpuhost/plugins", "plugins"); }
fs::path shipped_scenarios_dir() { return shipped("share/gpuhost/scenarios", "scenarios"); }
fs::path shipped_include_dir() { return shipped("include", "sdk/include"); }
fs::path shipped_cmake_dir() { return shipped("lib/cmake/gpuhost", "sdk/cmake"); }

bool has_bundled_source(const std::string& name) {
  std::error_code ignored;
  return fs::exists(executable_path().parent_path() / "sdk/../plugins" / name / (name + ".cu"),
                    ignored);
}

// In a wheel, the package is the root of the installed tree.
fs::path python_package_dir() {
  const fs::path in_wheel = shipped("libgpuhost.so", "");
  return in_wheel.has_filename() ? in_wheel.parent_path()
                                 : shipped("lib/gpuhost/python/gpuhost", "python/gpuhost");
}

}  // namespace gpuhost::plugins
