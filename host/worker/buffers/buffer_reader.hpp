// Brings buffers to host memory, for a plugin and for the host's own checks.
#pragma once

#include <atomic>
#include <mutex>

#include "worker/buffers/buffers.hpp"

namespace gpuhost::worker {

// Any thread may read. Work that is still on the device is waited for. Throws CaseFailure.
class BufferReader {
 public:
  BufferReader(CaseMemory& memory, Buffers& buffers) : memory_(memory), buffers_(buffers) {}

  // `when` is GPUHOST_CURRENT or GPUHOST_ORIGINAL.
  const std::byte* view(Buffer& buffer, std::uint32_t when = GPUHOST_CURRENT);
  void copy(const Buffer& buffer, std::uint32_t when, std::uint64_t first, std::uint64_t count,
            void* destination);

  // Runs a parallel loop, whose tasks may read for each element: only the first read waits.
  void share(const std::function<void()>& loop);

 private:
  void settle();
  device::Region source(const Buffer& buffer, std::uint32_t when) const;
  bool is_constant(const Buffer& buffer, std::uint32_t when) const;

  CaseMemory& memory_;
  Buffers& buffers_;
  std::mutex mutex_;
  std::atomic<int> loops_ = 0;
  std::atomic<bool> settled_ = false;  // in the present loop
};

}  // namespace gpuhost::worker
