// How a callback ends early, and how that reaches the host without an exception crossing the ABI.
#pragma once

#include <cstdint>
#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "gpuhost/abi.h"

// A .cpp plugin that links the CUDA runtime defines this itself, so that launch errors are seen.
#if defined(__CUDACC__) && !defined(GPUHOST_WITH_CUDA)
#define GPUHOST_WITH_CUDA 1
#endif
#ifdef GPUHOST_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace gpuhost {

// Ends the current callback with `status`. Any other exception makes the case an error.
class Failure : public std::runtime_error {
 public:
  // For GPUHOST_WRONG, `extent` says how much is wrong.
  Failure(gpuhost_status status, const std::string& reason, std::string extent = "")
      : std::runtime_error(reason), status_(status), extent_(std::move(extent)) {}
  gpuhost_status status() const { return status_; }
  const std::string& extent() const { return extent_; }

 private:
  gpuhost_status status_;
  std::string extent_;
};

// a * b, for sizes. A product past 63 bits skips the case, as no device could hold it.
inline std::size_t product(std::size_t a, std::size_t b) {
  if (a != 0 && b > static_cast<std::size_t>(INT64_MAX) / a) {
    throw Failure(GPUHOST_SKIP, std::to_string(a) + " x " + std::to_string(b) +
                                    " is too large for a 64-bit size");
  }
  return a * b;
}

#ifdef GPUHOST_WITH_CUDA
// Makes the case an error unless a CUDA runtime call succeeded.
inline void require(cudaError_t result, const char* what = "a CUDA call") {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // or the next case would be blamed for it
  std::string reason = std::string(what) + " failed: " + cudaGetErrorString(result) + " (" +
                       cudaGetErrorName(result) + ")";
  if (result == cudaErrorNoKernelImageForDevice || result == cudaErrorUnsupportedPtxVersion) {
    reason += "; the plugin was built for other GPUs, so build it again here, or with --portable";
  }
  const bool too_much =
      result == cudaErrorLaunchOutOfResources || result == cudaErrorInvalidConfiguration;
  throw Failure(too_much ? GPUHOST_TOO_MUCH : GPUHOST_ERROR, reason);
}
#endif

// The same for any library whose status is an enum with 0 for success: cuBLAS, cuFFT, the driver.
template <class Status, class = std::enable_if_t<std::is_enum_v<Status>>>
void require(Status result, const char* what = "a library call") {
  const auto number = static_cast<long long>(result);
  if (number == 0) return;
  throw Failure(GPUHOST_ERROR, std::string(what) + " failed with status " + std::to_string(number));
}

namespace detail {

template <class Body>
gpuhost_status guarded(const gpuhost_host* host, Body&& body) noexcept {
  if (!GPUHOST_HAS(host, gpuhost_host, wrong))
    return host->fail(host, GPUHOST_ERROR, "this plugin was built for a newer gpuhost");
  try {
    body();
    return GPUHOST_OK;
  } catch (const Failure& failure) {
    if (failure.status() == GPUHOST_WRONG)
      return host->wrong(host, failure.what(), failure.extent().c_str());
    return host->fail(host, failure.status(), failure.what());
  } catch (const std::bad_alloc&) {
    return host->fail(host, GPUHOST_ERROR, "out of memory (std::bad_alloc)");
  } catch (const std::exception& error) {
    return host->fail(host, GPUHOST_ERROR, (std::string("exception: ") + error.what()).c_str());
  } catch (...) {
    return host->fail(host, GPUHOST_ERROR, "exception of an unknown type");
  }
}

}  // namespace detail
}  // namespace gpuhost
