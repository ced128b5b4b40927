// Where tests find things. Paths follow the test program, so a copied build folder works.
#pragma once

#include <filesystem>
#include <string>

namespace testing {

// The folder that holds gpuhost, plugins/ and tests/.
std::filesystem::path build_dir();

// The checkout: GPUHOST_SOURCE_DIR from the environment, or else where the tests were built from.
std::filesystem::path source_dir();

std::string read_file(const std::filesystem::path& path);

// An empty private folder, removed with its contents.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::filesystem::path& path() const { return path_; }
  // Writes the file, making its folders, and returns its path.
  std::string write(const std::string& name, const std::string& contents) const;

 private:
  std::filesystem::path path_;
};

}  // namespace testing
