// Compiling kernel files with no GPU.
#pragma once

#include "support/cases.hpp"
#include "support/kernel_files.hpp"
#include "support/needs.hpp"

namespace testing {

inline const std::string simple_launch = "kernel = 'scale'\nblock = 128\ngrid = 'n / 128'\n";

// With no GPU, `check` only compiles.
inline Finished compile_only(const TempDir& folder, const std::string& file) {
  return run_gpuhost({"check", file, "--device", "cpu"}, own_cache(folder));
}

inline Finished compile_taking(const std::string& parameters, const std::string& body = "") {
  const TempDir folder;
  return compile_only(
      folder, write_scale(folder, simple_launch,
                          "#include <cuda_fp16.h>\nenum Count : int {};\n__global__ void scale(" +
                              parameters + ") {" + body + "}"));
}

inline bool has_nvrtc() {
  static const std::string said = compile_taking("float, const float*, float*, int").out;
  return !contains(said, "not built") && !contains(said, "NVRTC could not be loaded");
}

}  // namespace testing
