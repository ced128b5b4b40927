#include "device/cpu/cpu_device.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#endif

#include <algorithm>

#include "device/cpu/cpu_meter.hpp"
#include "device/cpu/host_memory.hpp"
#include "device/cpu/machine.hpp"
#include "device/failure.hpp"

namespace gpuhost::device {
namespace {

#if defined(__x86_64__)
bool can_evict_lines() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_CLFLUSHOPT) != 0;
}

__attribute__((target("clflushopt"))) void evict_lines(std::byte* first, std::byte* last) {
  for (std::byte* line = first; line < last; line += 64) _mm_clflushopt(line);
  _mm_mfence();
}
#else
bool can_evict_lines() { return false; }
void evict_lines(std::byte*, std::byte*) {}
#endif

class CpuDevice : public Device {
 public:
  explicit CpuDevice(ThreadPool& pool) : pool_(pool), memory_(pool), meter_(pool) {}

  const DeviceRecord& record() const override { return record_; }
  void* stream() const override { return nullptr; }
  Memory& memory(std::uint32_t) override { return memory_; }
  void wait() override {}
  Meter& meter() override { return meter_; }

  // Inputs that were just drawn are first sent on to memory, so that no launch pays to write them
  // back. Then `warm` reads the case's buffers; `dirty` overwrites the last-level cache; and `cold`
  // flushes the buffers from all caches, or if they are large, reads twice the last level's size.
  void prepare_cache(const CacheState& state) override {
    const auto& [cache, drawn, buffers] = state;
    if (evicts_lines_ && bytes_of(drawn) < cache_bytes_) {
      for (const Region& buffer : drawn) evict(buffer);
    }
    const std::uint64_t bytes = bytes_of(buffers);
    if (cache == Cache::warm) {
      for (const Region& buffer : buffers) memory_.touch(buffer);
    } else if (cache == Cache::dirty) {
      memory_.set_pattern({flush_buffer().data, cache_bytes_}, ++dirty_pattern_);
    } else if (evicts_lines_ && bytes != 0 && bytes < cache_bytes_) {
      for (const Region& buffer : buffers) evict(buffer);
    } else {
      memory_.touch(flush_buffer());
    }
  }

 private:
  // Far quicker, for a small case, than reading twice the cache's size.
  void evict(Region buffer) {
    pool_.run_chunks(buffer.bytes, 1 << 20, [&](std::uint64_t first, std::uint64_t last) {
      evict_lines(buffer.data + first, buffer.data + last);
    });
  }

  Region flush_buffer() {
    if (!flush_buffer_.owner) {
      flush_buffer_ = memory_.allocate(2 * cache_bytes_, Placement::guarded);
      if (!flush_buffer_.owner) throw MemoryInUse("no memory is left to flush the cache");
      // Untouched pages would all be one page of zeros.
      memory_.set_pattern(flush_buffer_.region, 1);
    }
    return flush_buffer_.region;
  }

  ThreadPool& pool_;
  HostMemory memory_;
  CpuMeter meter_;
  DeviceRecord record_ = describe_cpu();
  std::uint64_t cache_bytes_ = record_.l2_bytes != 0 ? record_.l2_bytes : 32 << 20;
  bool evicts_lines_ = can_evict_lines();
  Allocation flush_buffer_;
  std::uint64_t dirty_pattern_ = 1;
};

}  // namespace

DeviceRecord describe_cpu() {
  DeviceRecord cpu;
  cpu.id = "cpu";
  cpu.name = cpu_name();
  cpu.multiprocessors = usable_cores();
  cpu.l2_bytes = last_level_cache_bytes();
  cpu.memory_bytes = total_host_bytes();
  return cpu;
}

std::unique_ptr<Device> open_cpu(ThreadPool& pool) { return std::make_unique<CpuDevice>(pool); }

}  // namespace gpuhost::device
