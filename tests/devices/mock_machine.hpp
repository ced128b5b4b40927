// The real executable, on the mock driver.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/cases.hpp"
#include "support/needs.hpp"

namespace testing {

#ifdef HOST_HAS_CUDA
inline constexpr bool has_mock = true;
#else
inline constexpr bool has_mock = false;
#endif

class MockMachine {
 public:
  // `traits` are the words that mock_nvidia.c looks for. The driver is "mock" or "simulated".
  explicit MockMachine(const std::string& traits, const std::string& driver = "mock") {
    const std::filesystem::path mock = build_dir() / "tests/devices" / driver;
    surroundings_.environment = {"MOCK_GPU=" + traits,
                                 "CUDACXX=",
                                 "MOCK_CARD=" + folder.write("card", ""),
                                 "LD_LIBRARY_PATH=" + mock.string(),
                                 "GPUHOST_CUPTI=" + (mock / "libcuda.so.1").string(),
                                 "CUDA_MPS_PIPE_DIRECTORY=" + folder.path().string(),
                                 "PATH=" + folder.path().string() + ":/usr/bin:/bin"};
    sanitizer_says("ERROR SUMMARY: 0 errors\n");
  }

  // "NAME=VALUE", in place of any earlier value.
  void set(const std::string& variable) {
    const std::string name = variable.substr(0, variable.find('=') + 1);
    std::erase_if(surroundings_.environment,
                  [&](const std::string& one) { return one.starts_with(name); });
    surroundings_.environment.push_back(variable);
  }

  // Puts a shell script on the PATH.
  void install(const std::string& name, const std::string& script) const {
    std::filesystem::permissions(folder.write(name, "#!/bin/sh\n" + script),
                                 std::filesystem::perms::owner_all);
  }

  // The sanitizer writes these lines, runs the shell command `first`, and becomes the worker.
  void sanitizer_says(const std::string& lines, const std::string& first = "") const {
    install("compute-sanitizer", "sed 's/^/========= /' >\"$4\" <<'END'\nCOMPUTE-SANITIZER\n" +
                                     lines + "END\n" + first +
                                     "\nshift $(($# - 4))\nexec \"$@\"\n");
  }

  Finished gpuhost(const std::vector<std::string>& words) const {
    return run_gpuhost(words, surroundings_);
  }

  // Runs the variants a and c, the second of which is marked as faulty.
  Ran run(const std::vector<std::string>& options = {}) const {
    return run_scenario(
        "measure = { min_launches = 6, min_samples = 6 }\n[[bench]]\nname = 'b'\n"
        "variants = ['a', 'c']\nplugin = '" +
            plugin() + "'\n",
        options, surroundings_);
  }

  Ran run_toml(const std::string& toml) const { return run_scenario(toml, {}, surroundings_); }

  static std::string plugin() { return build_dir() / "tests/devices/pretend_gpu.so"; }

  TempDir folder;

 private:
  Surroundings surroundings_;
};

}  // namespace testing
