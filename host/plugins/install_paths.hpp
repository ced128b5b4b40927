// Where the files that ship with gpuhost are. All follow the executable, in a build folder and in
// an installed tree alike, so either can be moved.
#pragma once

#include <filesystem>
#include <string>

namespace gpuhost::plugins {

std::filesystem::path executable_path();
std::filesystem::path shipped_plugins_dir();
std::filesystem::path shipped_scenarios_dir();
std::filesystem::path shipped_include_dir();
std::filesystem::path shipped_cmake_dir();
std::filesystem::path python_package_dir();

// Whether this is a build folder, whose checkout has the source of a bundled plugin of that name.
bool has_bundled_source(const std::string& name);

}  // namespace gpuhost::plugins
