#include "support/places.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace testing {
namespace fs = std::filesystem;

fs::path build_dir() { return fs::canonical("/proc/self/exe").parent_path().parent_path(); }

fs::path source_dir() {
  const char* chosen = std::getenv("GPUHOST_SOURCE_DIR");
  return fs::absolute(chosen != nullptr ? chosen : GPUHOST_SOURCE_DIR);
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

TempDir::TempDir() {
  std::string pattern = fs::temp_directory_path() / "gpuhost-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempDir::write(const std::string& name, const std::string& contents) const {
  const fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

}  // namespace testing
