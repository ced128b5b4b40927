// gpuhost new and gpuhost build.
#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "user_folder.hpp"

namespace {

using namespace testing;
namespace fs = std::filesystem;

constexpr const char* least_c = "const void* gpuhost_describe(unsigned v) { return 0; }\n";

// The words that `gpuhost build SOURCE -- FLAGS...` gives the compiler that `variable` names.
std::vector<std::string> words_for(const std::string& variable, const std::string& source,
                                   const std::vector<std::string>& flags) {
  const UserFolder folder;
  const std::string echo = folder.write("echo", "#!/bin/sh\nprintf '%s\\n' \"$@\"\nexit 1\n");
  fs::permissions(echo, fs::perms::owner_all);
  folder.write(source, "");
  std::vector<std::string> words = {gpuhost_path(), "build", source, "--"};
  words.insert(words.end(), flags.begin(), flags.end());
  return lines_of(folder.attempt(words, {variable + "=" + echo}).err);
}

auto starting_with(const std::vector<std::string>& words, const std::string& prefix) {
  return std::ranges::count_if(words, [&](const auto& word) { return word.starts_with(prefix); });
}

void require_refusal(const Finished& finished, const std::string& reason) {
  CHECK(finished.code == 2);
  CHECK_MESSAGE(contains(finished.err, reason), finished.err);
}

}  // namespace

TEST_CASE("new writes four files, with every blank filled in") {
  const UserFolder folder;
  folder.run({gpuhost_path(), "new", "mine/2d-blur/"});
  for (const char* name : {"2d-blur.cu", "2d-blur.toml", "CMakeLists.txt", "README.md"}) {
    const std::string text = read_file(folder.path() / "mine/2d-blur" / name);
    CHECK_MESSAGE((contains(text, "2d-blur") && !contains(text, "@")), name);
  }
}

TEST_CASE("new never overwrites") {
  const UserFolder folder;
  const std::string precious = folder.write("saxpy/saxpy.cu", "a week's work");
  require_refusal(folder.attempt({gpuhost_path(), "new", "saxpy"}), "already exists");
  CHECK(read_file(precious) == "a week's work");
  CHECK_FALSE(folder.holds("saxpy/saxpy.toml"));
}

TEST_CASE("new refuses what cannot name a plugin") {
  const UserFolder folder;
  for (const char* name : {"", ".", "..", "two words", "a\"b", "saxpy.cu", "größe"}) {
    require_refusal(folder.attempt({gpuhost_path(), "new", name}), "cannot name a plugin");
  }
  require_refusal(folder.attempt({gpuhost_path(), "new", std::string(65, 'a')}), "up to 64");
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("build passes flags on as they are, after its own") {
  const auto words = words_for("CXX", "a.cpp", {"-DTEXT=$(date); two words", "-O1"});
  const auto place = [&](const char* word) { return std::ranges::find(words, word); };
  CHECK(place("-DTEXT=$(date); two words") != words.end());
  CHECK(place("-O3") < place("-O1"));
}

TEST_CASE("build gives nvcc its own architectures and standard only if the user gave none") {
  CHECK(starting_with(words_for("CUDACXX", "a.cu", {}), "-gencode") > 0);
  const auto words = words_for("CUDACXX", "a.cu", {"-arch=sm_90a", "-std=c++20"});
  CHECK(starting_with(words, "-gencode") == 0);
  CHECK(starting_with(words, "-std") == 1);
}

TEST_CASE("a failed build shows the compiler's message, and leaves the old plugin alone") {
  const UserFolder folder;
  folder.write("a.c", "int missing(void);\nint gpuhost_describe(void) { return missing(); }\n");
  const std::string old = folder.write("plugins/a.so", "old");
  require_refusal(folder.attempt({gpuhost_path(), "build", "a.c"}), "missing");
  CHECK(read_file(old) == "old");
  CHECK(std::distance(fs::directory_iterator(folder.path() / "plugins"), {}) == 1);
}

TEST_CASE("under any umask, others cannot write to what build makes") {
  const UserFolder folder;
  folder.write("a.c", least_c);
  folder.run({"sh", "-c", "umask 0; exec \"$0\" build a.c", gpuhost_path()});
  CHECK(fs::status(folder.path() / "plugins").permissions() == fs::perms{0755});
  CHECK(fs::status(folder.path() / "plugins/a.so").permissions() == fs::perms{0755});
}

TEST_CASE("build says what is wrong with its input") {
  const UserFolder folder;
  for (const char* name : {"a.c", "a.rs", "$HOME.cu"}) folder.write(name, least_c);
  const std::string gpuhost = gpuhost_path();
  require_refusal(folder.attempt({gpuhost, "build", "absent.cu"}), "absent.cu");
  require_refusal(folder.attempt({gpuhost, "build", "."}), "name one source file");
  require_refusal(folder.attempt({gpuhost, "build", "a.rs"}), ".cu, .cpp or .c");
  require_refusal(folder.attempt({gpuhost, "build", "a.c", "-o", "a.c"}), "ends in .so");
  require_refusal(folder.attempt({gpuhost, "build", "a.c"}, {"CC=absent-cc"}), "CC is");
  require_refusal(folder.attempt({gpuhost, "build", "a.c"}, {"CC=", "PATH="}), "no C compiler");
  require_refusal(folder.attempt({gpuhost, "build", "$HOME.cu"}, {"CUDACXX=false"}),
                  "nvcc cannot handle the '$'");
  CHECK_FALSE(folder.holds("plugins"));
}

TEST_CASE("a plugin that links cuBLAS finds it when loaded" * NEEDS("nvcc", has_nvcc())) {
  const UserFolder folder;
  folder.write("blas.cu", R"(
    #include <cublas_v2.h>
    #include <gpuhost/plugin.hpp>
    GPUHOST_PLUGIN("blas", cublasGetStatusName(CUBLAS_STATUS_ALLOC_FAILED)) {
      plugin.gpu("unbuilt", "", gpuhost::Factory());
    })");
  folder.run({gpuhost_path(), "build", "blas.cu", "--", "-arch=sm_80", "-O0", "-lcublas"});
  CHECK(contains(folder.run({"readelf", "--dynamic", "plugins/blas.so"}), "PATH)"));
  CHECK(contains(folder.run({gpuhost_path(), "list", "blas"}, {"LD_LIBRARY_PATH="}),
                 "CUBLAS_STATUS_ALLOC_FAILED"));
}
