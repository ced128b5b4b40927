#pragma once

#include "device/cuda/context.hpp"
#include "device/instrument.hpp"
#include "results/record.hpp"

namespace gpuhost::device {

// Brings a GPU's L2 into the state that a cache mode names. The work goes on the stream of
// `memory`.
class L2Cache {
 public:
  L2Cache(const Context& context, const DeviceRecord& gpu, Memory& memory);

  void prepare(Memory& memory, const CacheState& state) const;
  void flush(Memory& memory) const { memory.touch(flush_buffer_.region); }

 private:
  const Context& context_;
  const DeviceRecord& gpu_;
  Allocation flush_buffer_;  // twice the size of L2
};

}  // namespace gpuhost::device
