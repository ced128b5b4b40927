// Which toolkits the build takes, what it compiles for, and where their libraries are found.
#include <doctest/doctest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "cli/architectures.hpp"
#include "user_folder.hpp"

namespace {

using namespace testing;
namespace fs = std::filesystem;

std::string install_script(const UserFolder& folder, const std::string& name,
                           const std::string& body) {
  std::string path = folder.write(name, "#!/bin/sh\n" + body + "\n");
  fs::permissions(path, fs::perms::owner_all);
  return path;
}

// The list that `call` chooses, where the toolkit has `known` and nvidia-smi shows `present`.
std::string cmake_choice(const std::vector<int>& known, const std::vector<int>& present,
                         const std::string& call) {
  std::string known_list, listing = "echo 'A message of 8.0 words'";
  for (const int capability : known) known_list += " " + std::to_string(capability);
  for (const int gpu : present) {
    listing += "; echo " + std::to_string(gpu / 10) + "." + std::to_string(gpu % 10);
  }
  const UserFolder folder;
  install_script(folder, "nvidia-smi", listing);
  folder.write("choose.cmake", "cmake_minimum_required(VERSION 3.22)\ninclude([[" +
                                   (source_dir() / "cmake/cuda_architectures.cmake").string() +
                                   "]])\nset(known" + known_list +
                                   ")\ngpuhost_present_gpus(present)\n" + call +
                                   "\nfile(WRITE chosen \"${chosen}\")");
  folder.run({CMAKE_PROGRAM, "-P", "choose.cmake"}, {"PATH=" + folder.path().string()});
  return read_file(folder.path() / "chosen");
}

std::string cmake_native(const std::vector<int>& known, const std::vector<int>& present) {
  return cmake_choice(known, present,
                      R"(gpuhost_native_architectures(chosen "${known}" "${present}"))");
}

std::string cmake_portable(const std::vector<int>& known) {
  return cmake_choice(known, {}, R"(gpuhost_portable_architectures(chosen "${known}"))");
}

// What the flags of `gpuhost build` put in the plugin.
std::string built_code(const std::vector<int>& known, const std::vector<int>& present) {
  std::string codes;
  for (const std::string& flag : gpuhost::cli::gencode_flags(known, present)) {
    codes += (codes.empty() ? "" : " ") + flag.substr(flag.rfind('=') + 1);
  }
  return codes;
}

const std::vector<int> cuda_12_2{50, 70, 75, 80, 86, 87, 89, 90};
const std::vector<int> cuda_13{75, 80, 86, 87, 88, 89, 90, 100, 110, 103, 120, 121};

Finished configure_with(const UserFolder& folder, const std::string& nvcc) {
  return folder.attempt({CMAKE_PROGRAM, "-S", source_dir(), "-B", "build", "-DGPUHOST_TESTS=OFF"},
                        {"CUDACXX=" + nvcc});
}

}  // namespace

TEST_CASE("a portable build has code for each generation that the toolkit knows, and low PTX") {
  CHECK(cmake_portable(cuda_12_2) == "75;80-real;90");
  CHECK(built_code(cuda_12_2, {}) == "sm_75 compute_75 sm_80 sm_90 compute_90");
  CHECK(cmake_portable(cuda_13) == "75;80-real;90;100-real;120-real");
  CHECK(built_code(cuda_13, {}) == "sm_75 compute_75 sm_80 sm_90 compute_90 sm_100 sm_120");
}

TEST_CASE("a build for the GPUs present has each one's own code, or PTX if it is too new") {
  CHECK(cmake_native(cuda_13, {90, 90}) == "90a-real");
  CHECK(built_code(cuda_13, {90, 90}) == "sm_90a");
  CHECK(cmake_native(cuda_13, {86, 61, 103}) == "86-real;103a-real");
  CHECK(built_code(cuda_13, {86, 61, 103}) == "sm_86 sm_103a");
  CHECK(cmake_native(cuda_12_2, {120}) == "90-virtual");
  CHECK(built_code(cuda_12_2, {120}) == "compute_90");
}

TEST_CASE("with no GPU that it can build for, a build still runs on every card") {
  CHECK(cmake_native(cuda_12_2, {}) == "75-virtual;90");
  CHECK(cmake_native(cuda_12_2, {70}) == "75-virtual;90");
  CHECK(built_code(cuda_12_2, {70}) == built_code(cuda_12_2, {}));
}

TEST_CASE("a toolkit before 12.2, or a CUDACXX that is no nvcc, is refused with the reason") {
  const UserFolder folder;
  for (const std::string version : {"11.8", "12.0", "12.1"}) {
    const Finished refused =
        configure_with(folder, install_script(folder, "nvcc", "echo tools, release " + version));
    CHECK(refused.code != 0);
    for (const std::string& part : {version + ",", std::string("12.2")}) {
      CHECK_MESSAGE(contains(refused.err, part), refused.err);
    }
  }
  CHECK(contains(configure_with(folder, "/nonexistent").err, "does not answer"));
}

TEST_CASE("an empty CUDACXX counts as unset") {
  const Finished configured = configure_with(UserFolder(), "");
  CHECK_MESSAGE(configured.code == 0, configured.err);
}

TEST_CASE("a toolkit's library is found in the layouts of NVIDIA's installer, conda and pip") {
  const UserFolder folder;
  folder.write("library.c", "int anything;\n");
  folder.run({"cc", "-shared", "-fPIC", "library.c", "-o", "library.so"});
  folder.write("open.cpp", R"(
    #include <gpuhost/cuda_library.hpp>
    int main() {
      std::string error;
      return gpuhost::open_cuda_library("libmade_up.so.12", error) != nullptr ? 0 : error.empty() ? 2 : 1;
    })");
  folder.run({"c++", "-std=c++17", "-I", build_dir() / "sdk/include", "open.cpp", "-o", "open"});

  const fs::path prefix = folder.path() / "my [cuda] {12,*}";
  for (const auto& [setting, layout] :
       {std::pair{"CUDA_HOME=" + prefix.string(), "lib64"},
        {"CUDA_HOME=" + prefix.string(), "extras/CUPTI/lib64"},
        {"CONDA_PREFIX=" + prefix.string(), "lib"},
        {"CONDA_PREFIX=" + prefix.string(), "targets/sbsa-linux/lib"},
        {"VIRTUAL_ENV=" + prefix.string(), "lib/python3.12/site-packages/nvidia/cuda_cupti/lib"},
        {"PATH=" + prefix.string() + "/bin", "lib/python3.10/dist-packages/nvidia/cu13/lib"}}) {
    CAPTURE(std::string(layout));
    fs::create_directories(prefix / "bin");
    fs::create_directories(prefix / layout);
    CHECK(folder.attempt({"./open"}, {setting}).code == 1);
    fs::copy(folder.path() / "library.so", prefix / layout / "libmade_up.so.12");
    CHECK(folder.attempt({"./open"}, {setting}).code == 0);
    fs::remove_all(prefix);
  }
}

TEST_CASE("CUPTI and NVRTC find the library beside them, though nothing tells the loader of it") {
  const UserFolder folder;
  folder.write("sibling.c", "int anything;\n");
  folder.write("open.cpp", R"(
    #include <gpuhost/cuda_library.hpp>
    int main(int, char** names) {
      std::string error;
      void* library = gpuhost::open_cuda_library(names[1], error);
      if (library != nullptr && names[1][3] == 'c') gpuhost::open_beside(library, names[2]);
      void* found = dlopen(names[2], RTLD_NOW | RTLD_NOLOAD);
      return library != nullptr && found != nullptr && dlsym(found, "anything") != nullptr ? 0 : 1;
    })");
  folder.run({"c++", "-std=c++17", "-I", build_dir() / "sdk/include", "open.cpp", "-o", "open"});
  const fs::path libraries = folder.path() / "lib/python3.12/site-packages/nvidia/cu99/lib";
  fs::create_directories(libraries);
  for (const auto& [library, sibling] : {std::pair{"libcupti.so.99", "libnvperf_host.so"},
                                         {"libnvrtc.so.99", "libnvrtc-builtins.so.99.0"}}) {
    for (const std::string name : {library, sibling})
      folder.run(
          {"cc", "-shared", "-fPIC", "sibling.c", "-Wl,-soname," + name, "-o", libraries / name});
    CHECK(folder.attempt({"./open", library, sibling}, {"VIRTUAL_ENV=" + folder.path().string()})
              .code == 0);
  }
}
