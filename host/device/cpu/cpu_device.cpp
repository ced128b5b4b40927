#include "device/cpu/cpu_device.hpp"

#include <fmt/core.h>
#include <malloc.h>
#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#endif

#include <algorithm>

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

double elapsed_ns(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

class ClockStopwatch : public Stopwatch {
 public:
  HostTimes warm_launch(const Action& launch) override {
    const double elapsed = elapsed_ns(launch);
    return {elapsed, elapsed};
  }

  bool time(const LaunchSteps& steps) override {
    const double elapsed = elapsed_ns(steps.launch);
    steps.digest();
    samples_.push_back(elapsed);
    return true;
  }

  void restart() override { samples_.clear(); }
  const std::vector<double>& samples() override { return samples_; }

  void describe(Outcome& outcome) override {
    // The clock cannot tell apart what differs by less than it takes to read.
    double least = 1e3;
    for (int i = 0; i < 16; ++i) least = std::min(least, std::max(1.0, elapsed_ns([] {})));
    outcome.timer = Timer::clock;
    outcome.time->enqueue_ns = outcome.time->median_ns;
    outcome.time->tick_ns = outcome.time->floor_ns = least;
  }

 private:
  std::vector<double> samples_;
};

class CpuDevice : public Device {
 public:
  explicit CpuDevice(ThreadPool& pool) : pool_(pool), memory_(pool) {}

  const DeviceRecord& record() const override { return record_; }
  void* stream() const override { return nullptr; }
  Memory& memory(std::uint32_t) override { return memory_; }
  void wait() override {}

  void prepare_cache(Cache cache, const std::vector<Region>& drawn,
                     const std::vector<Region>& buffers) override {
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

  std::unique_ptr<Stopwatch> stopwatch(Timer timer, Cache) override {
    if (timer != Timer::trace) {
      throw CaseFailure(Status::skipped,
                        fmt::format("the {} timer is for GPUs, and this variant runs on the CPU",
                                    name_of(timer)));
    }
    return std::make_unique<ClockStopwatch>();
  }

  // A thread's arena and its cache of freed blocks count as in use, and grow as threads come to
  // get work. So all share one arena, and the pool's threads end before the count.
  std::int64_t allocated_bytes() override {
    mallopt(M_ARENA_MAX, 1);
    pool_.stop();
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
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
      memory_.set_pattern(flush_buffer_.region,
                          1);  // untouched pages would all be one page of zeros
    }
    return flush_buffer_.region;
  }

  ThreadPool& pool_;
  HostMemory memory_;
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
