#include "device/cuda/l2_cache.hpp"

#include "device/failure.hpp"

namespace gpuhost::device {
namespace {

// Varied, so that no compression can shrink it in the cache.
constexpr Fill random_words{*find_element_type(GPUHOST_U64), GPUHOST_FILL_BITS};

}  // namespace

L2Cache::L2Cache(const Context& context, const DeviceRecord& gpu, Memory& memory)
    : context_(context),
      gpu_(gpu),
      flush_buffer_(memory.allocate(2 * gpu.l2_bytes, Placement::exact)) {
  if (!flush_buffer_.owner) throw CaseFailure(Status::error, "the GPU's memory is full");
  memory.fill(flush_buffer_.region, random_words);
}

// `cold` reads twice the size of L2, which leaves it clean and without the case's data. `dirty`
// overwrites it, as most tools do, so that the kernel pays to write that data back. `warm` reads
// the case's buffers last.
void L2Cache::prepare(Memory& memory, const CacheState& state) const {
  const auto& [cache, drawn, buffers] = state;
  // Inputs that were just drawn are first sent on to memory, so that no launch pays to write them
  // back. Unless they are small, the one flush of a cold cache leaves enough of them to add 0.3 µs.
  if (bytes_of(drawn) > gpu_.l2_bytes / 64) flush(memory);
  // No flush evicts lines that a plugin has made persisting. Before Ampere there are none.
  if (cache != Cache::warm && gpu_.compute_capability >= 80)
    context_.cu.cuCtxResetPersistingL2Cache();
  if (cache == Cache::cold) {
    flush(memory);
  } else if (cache == Cache::dirty) {
    memory.fill({flush_buffer_.region.data, gpu_.l2_bytes}, random_words);
  } else {
    for (const Region& buffer : buffers) memory.touch(buffer);
  }
}

}  // namespace gpuhost::device
