// A GPU's primary context, with the host's streams and kernels. It lasts as long as the process.
#pragma once

#include <cstdint>
#include <memory>

#include "device/cuda/driver.hpp"
#include "device/cuda/kernels.hpp"

namespace gpuhost::device {

struct Context {
  explicit Context(int ordinal);

  template <class... Arguments>
  void launch(CUfunction kernel, CUstream on, unsigned blocks, unsigned threads,
              Arguments... arguments) const {
    void* pointers[] = {static_cast<void*>(&arguments)..., nullptr};
    require(cu.cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, on, pointers, nullptr));
  }

  // For all work, on every stream. Any thread may call it.
  void wait() const {
    require(cu.cuCtxSetCurrent(handle));
    require(cu.cuCtxSynchronize());
  }

  std::shared_ptr<CUevent_st> make_event() const {
    CUevent event = nullptr;
    require(cu.cuEventCreate(&event, CU_EVENT_DEFAULT));
    return {event, cu.cuEventDestroy};
  }

  // For the trace: launch has returned; and its results have been digested.
  void mark_end() const { launch(end, stream, 1, 1); }
  void mark_close() const { launch(close, utility_stream, 1, 1); }

  // See Device::settings.
  std::string settings() const;

  const Driver& cu = driver();
  CUdevice device = 0;
  CUcontext handle = nullptr;
  // The plugin's. It is a blocking stream, so that the gate also holds work on the default stream.
  CUstream stream = nullptr;
  // The host's own, which runs even while the gate is shut.
  CUstream utility_stream = nullptr;
  volatile Mailbox* mailbox = nullptr;
  CUfunction fill{}, set_pattern{}, touch{}, digest{}, convert{}, copy_strided{}, scan{};
  CUfunction jitter{}, estimate{}, compare{}, search{};
  CUfunction turnover_digest{}, turnover_write{};
  CUfunction gate{}, end{}, close{}, clock{}, empty{};
};

}  // namespace gpuhost::device
