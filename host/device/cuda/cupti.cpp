#include "device/cuda/cupti.hpp"

#include <cuda.h>

#include "core/strings.hpp"

namespace gpuhost::device {

// The fields that are read from its records have the same offsets in CUDA 12 and 13. A process can
// have only one CUPTI at work, so one that is loaded comes first.
Library open_cupti() {
  using std::string_literals::operator""s;
  const std::string chosen = environment("GPUHOST_CUPTI");
  if (!chosen.empty()) return Library::open(chosen);
  const std::string ours = "libcupti.so." + std::to_string(CUDA_VERSION / 1000);
  for (const std::string& file : {ours, "libcupti.so.13"s, "libcupti.so.12"s}) {
    if (Library::is_loaded(file)) return Library::find_in_toolkit(file);
  }
  return Library::find_in_toolkit(ours);
}

Library open_cupti_for_counters() {
  Library library = open_cupti();
  library.open_sibling("libnvperf_host.so");
  return library;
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
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw Unavailable("a profiler or a debugger is already using it");
  }
  throw Unavailable(name);
}

}  // namespace gpuhost::device
