// The compiler command that turns one source file into a plugin.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpuhost::cli {

// `flags` are the user's, and win over ours. Unless `portable`, a .cu file is compiled for the GPUs
// present. Throws InputError if the source is not .cu, C++ or C, or its compiler or the SDK cannot
// be found.
std::vector<std::string> build_recipe(const std::filesystem::path& source,
                                      const std::filesystem::path& output,
                                      const std::vector<std::string>& flags, bool portable);

// Throws InputError. nvcc hands its paths to a shell in double quotes, where these characters still
// have a meaning.
void require_safe_for_nvcc(const std::filesystem::path& path);

}  // namespace gpuhost::cli
