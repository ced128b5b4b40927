#include "device/cuda/cupti.hpp"

#include <cuda.h>

#include <cstdlib>

namespace gpuhost {

Library open_cupti() {
  if (const char* chosen = std::getenv("GPUHOST_CUPTI")) return Library({chosen});
  // Records change layout between major versions, so only ours will do.
  const std::string file = "libcupti.so." + std::to_string(CUDA_VERSION / 1000);
  std::vector<std::string> candidates{file};
  const char* const roots[] = {std::getenv("CUDA_HOME"), GPUHOST_TOOLKIT_ROOT, "/usr/local/cuda"};
  for (const char* root : roots) {
    if (root == nullptr) continue;
    for (const char* folder : {"/lib64/", "/extras/CUPTI/lib64/", "/lib/"}) {
      candidates.push_back(root + (folder + file));
    }
  }
  return Library(candidates);
}

void require_cupti(const Library& library, CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  GPUHOST_IMPORT(cuptiGetResultString);
  const char* name = "an unknown CUPTI error";
  cuptiGetResultString(result, &name);
  if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    throw Unavailable(
        "this user may not profile the GPU; run as root, or have an administrator load the driver "
        "with NVreg_RestrictProfilingToAdminUsers=0");
  }
  throw Unavailable(name);
}

}  // namespace gpuhost
