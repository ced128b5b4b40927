// From the packages that CPack makes, with nothing of the checkout or the build folder.
#include <doctest/doctest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "support/cases.hpp"
#include "user_folder.hpp"

namespace {

using namespace testing;
namespace fs = std::filesystem;

fs::path pack(const UserFolder& folder, const std::string& generator, const std::string& suffix) {
  folder.run({CPACK_PROGRAM, "--config", build_dir() / "CPackConfig.cmake", "-G", generator, "-B",
              folder.path()});
  for (const auto& entry : fs::directory_iterator(folder.path())) {
    if (entry.path().string().ends_with(suffix)) return entry.path();
  }
  FAIL("cpack made no " << suffix);
  return {};
}

// The .tar.gz, unpacked once, under an awkward name.
const fs::path& prefix() {
  static const UserFolder folder;
  static const fs::path unpacked = [] {
    const fs::path archive = pack(folder, "TGZ", ".tar.gz");
    fs::remove_all(folder.path() / "_CPack_Packages");
    fs::path path = folder.path() / "my tools";
    fs::create_directory(path);
    folder.run({"tar", "-xf", archive, "--strip-components=1", "-C", path});
    return path;
  }();
  return unpacked;
}

std::string gpuhost() { return prefix() / "bin/gpuhost"; }

// Runs a scenario with the unpacked executable, and counts the cases that were verified.
int verified_cases(const UserFolder& folder, const std::vector<std::string>& words) {
  std::vector<std::string> whole = {gpuhost(), "run", "--out", "results.jsonl"};
  whole.insert(whole.end(), words.begin(), words.end());
  folder.run(whole);
  int verified = 0;
  for (const CaseLine& line : read_result_lines(folder.path() / "results.jsonl").cases) {
    verified += line.status == "ok" ? 1 : 0;
  }
  return verified;
}

void require_one_export(const UserFolder& folder, const std::string& plugin) {
  CHECK(folder.run({"nm", "--dynamic", "--defined-only", "--format=just-symbols", plugin}) ==
        "gpuhost_describe\n");
}

void build_with_cmake(const UserFolder& folder, const std::string& source,
                      std::vector<std::string> options) {
  options.insert(options.begin(), {CMAKE_PROGRAM, "-S", source, "-B", "build"});
  folder.run(options);
  folder.run({CMAKE_PROGRAM, "--build", "build"});
}

}  // namespace

TEST_CASE("the unpacked archive runs a shipped scenario by name") {
  CHECK(verified_cases(UserFolder(), {"fermi", "--device", "cpu"}) > 0);
}

TEST_CASE("the executable works through a link, and uses the plugins that it came with") {
  const UserFolder folder;
  fs::create_symlink(gpuhost(), folder.path() / "linked");
  CHECK(contains(folder.run({"./linked", "list", "spin"}), "my tools/lib/gpuhost/plugins"));
}

TEST_CASE("the archive holds the manual, and links to nothing outside it") {
  for (const char* name : {"share/man/man1/gpuhost.1", "share/bash-completion/completions/gpuhost",
                           "share/doc/gpuhost/docs/install.md", "share/doc/gpuhost/CHANGELOG.md"}) {
    CHECK_MESSAGE(fs::exists(prefix() / name), name);
  }
  for (const auto& entry : fs::recursive_directory_iterator(prefix())) {
    REQUIRE_MESSAGE(!entry.is_symlink(), entry.path());
  }
}

TEST_CASE("no binary in the archive needs libstdc++, or searches a folder of the build machine") {
  const UserFolder folder;
  int binaries = 0;
  for (const auto& entry : fs::recursive_directory_iterator(prefix())) {
    if (entry.path().extension() != ".so" && entry.path() != gpuhost()) continue;
    CAPTURE(entry.path());
    const std::string dynamic = folder.run({"readelf", "--dynamic", entry.path()});
    CHECK(contains(dynamic, "libc.so.6"));
    CHECK_FALSE(contains(dynamic, "libstdc++"));
    CHECK_FALSE(contains(dynamic, "PATH)"));
    ++binaries;
  }
  CHECK(binaries > 3);
}

TEST_CASE("new --cpu, build, run and check make a verified plugin from an empty folder") {
  const UserFolder folder;
  folder.run({gpuhost(), "new", "saxpy", "--cpu"});
  CHECK(folder.run({gpuhost(), "build", "saxpy/saxpy.cpp"}) == "plugins/saxpy.so\n");
  CHECK(verified_cases(folder, {"saxpy/saxpy.toml"}) == 6);
  folder.run({gpuhost(), "check", "plugins/saxpy.so"});
  require_one_export(folder, "plugins/saxpy.so");
}

TEST_CASE("so do their CUDA forms, whose CPU variant needs no GPU" * NEEDS("nvcc", has_nvcc())) {
  const UserFolder folder;
  folder.run({gpuhost(), "new", "my work/saxpy"});
  folder.run({gpuhost(), "build", "my work/saxpy/saxpy.cu"});
  CHECK(verified_cases(folder, {"my work/saxpy/saxpy.toml"}) == (has_gpu() ? 6 : 3));
  folder.run({gpuhost(), "check", "plugins/saxpy.so"});
  require_one_export(folder, "plugins/saxpy.so");
}

TEST_CASE("find_package builds what new wrote") {
  for (const bool cuda : {false, true}) {
    if (cuda && !has_nvcc()) continue;
    CAPTURE(cuda);
    const UserFolder folder;
    folder.run(cuda ? std::vector<std::string>{gpuhost(), "new", "saxpy"}
                    : std::vector<std::string>{gpuhost(), "new", "saxpy", "--cpu"});
    build_with_cmake(folder, "saxpy", {"-DCMAKE_PREFIX_PATH=" + prefix().string()});
    CHECK(verified_cases(folder, {"saxpy/saxpy.toml", "--plugin-dir", "build/plugins", "--set",
                                  "n=1001"}) > 0);
    require_one_export(folder, "build/plugins/saxpy.so");
  }
}

TEST_CASE("find_package serves a project that asks for an earlier release, but not a later one") {
  const auto is_found = [](const std::string& version) {
    const UserFolder folder;
    folder.write("CMakeLists.txt", R"(
      cmake_minimum_required(VERSION 3.22)
      project(mine LANGUAGES NONE)
      find_package(gpuhost ${version} REQUIRED)
    )");
    const Finished finished = folder.attempt({CMAKE_PROGRAM, "-B", "build", "-Dversion=" + version,
                                              "-DCMAKE_PREFIX_PATH=" + prefix().string()});
    return finished.code == 0;
  };
  CHECK(is_found("1"));
  CHECK(is_found("1.1"));
  CHECK_FALSE(is_found("99"));
}

TEST_CASE("FetchContent gives gpuhost_add_plugin where no package or header can be found") {
  const UserFolder folder;
  folder.write("CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.22)
    project(mine LANGUAGES C)
    include(FetchContent)
    FetchContent_Declare(gpuhost SOURCE_DIR "${checkout}")
    FetchContent_MakeAvailable(gpuhost)
    gpuhost_add_plugin(prefix_sum "${checkout}/examples/plain_c/prefix_sum.c")
  )");
  build_with_cmake(
      folder, ".",
      {"-Dcheckout=" + source_dir().string(), "-DCMAKE_FIND_ROOT_PATH=/nonexistent",
       "-DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"});
  CHECK(verified_cases(folder, {source_dir() / "examples/plain_c/prefix_sum.toml", "--plugin-dir",
                                "build/plugins"}) == 2);
}

TEST_CASE("pkg-config gives the flags for a plugin" * NEEDS_PROGRAM("pkg-config")) {
  const UserFolder folder;
  fs::copy(prefix() / "share/doc/gpuhost/examples/plain_c", folder.path());
  // eval, as pkg-config escapes the space in the prefix.
  folder.run({"sh", "-c",
              "eval cc -shared -fPIC prefix_sum.c -o prefix_sum.so "
              "\"$(pkg-config --cflags --libs gpuhost)\""},
             {"PKG_CONFIG_PATH=" + (prefix() / "lib/pkgconfig").string()});
  folder.run({gpuhost(), "check", "prefix_sum.so"});
}

TEST_CASE("the .deb puts the same tree under /usr" * NEEDS_PROGRAM("dpkg-deb")) {
  const UserFolder folder;
  const fs::path package = pack(folder, "DEB", ".deb");
  CHECK(contains(folder.run({"dpkg-deb", "--field", package, "Depends"}), "libc6"));
  folder.run({"dpkg-deb", "--extract", package, "root"});
  CHECK(folder.run({"root/usr/bin/gpuhost", "run", "fermi", "--dry-run"}) ==
        folder.run({gpuhost(), "run", "fermi", "--dry-run"}));
}
