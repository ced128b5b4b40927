#include "runner/programs.hpp"

#include <unistd.h>

#include <filesystem>

#include "text/strings.hpp"

namespace gpuhost {
namespace {
namespace fs = std::filesystem;

bool is_program(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_program(name) ? name : "";
  std::vector<std::string> folders = split(environment("PATH"), ':');
  if (const std::string toolkit = environment("CUDA_HOME"); !toolkit.empty()) {
    folders.push_back(toolkit + "/bin");
  }
  folders.emplace_back("/usr/local/cuda/bin");
  for (const std::string& folder : folders) {
    const fs::path path = fs::path(folder) / name;
    if (!folder.empty() && is_program(path)) return path;
  }
  return "";
}

}  // namespace gpuhost
