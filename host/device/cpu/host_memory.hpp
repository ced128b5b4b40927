#pragma once

#include "device/cpu/thread_pool.hpp"
#include "device/memory.hpp"

namespace gpuhost::device {

// The unmapped span on each side of a host allocation.
inline constexpr std::uint64_t host_guard_bytes = 2 << 20;

// Writes `count` elements of a fill, from index `first`, on the calling thread.
void generate(const Fill& fill, std::uint64_t first, std::uint64_t count, void* destination);

// Ordinary memory, worked on by all cores.
class HostMemory : public Memory {
 public:
  explicit HostMemory(ThreadPool& pool) : pool_(pool) {}

  bool on_host() const override { return true; }
  std::uint64_t total_bytes() const override;
  std::uint64_t available_bytes() const override;
  Allocation allocate(std::uint64_t bytes, Placement placement) override;
  void fill(Region region, const Fill& fill) override;
  void set_pattern(Region region, std::uint64_t pattern) override;
  void copy(Region to, const std::byte* from) override { upload(to, from); }
  void upload(Region to, const void* from) override;
  void download(void* to, Region from) override;
  void touch(Region region) override;
  std::vector<std::uint64_t> digest(const std::vector<Region>& regions) override;
  void convert(const Conversion& job) override;
  void copy_strided(const StridedCopy& job) override;
  Matches scan(const Scan& job) override;
  ValueRange jitter(const Jitter& job) override;
  NoiseTotals estimate(const NoisePass& job) override;
  Deviation compare(const Comparison& job) override;
  Jumps search(const JumpSearch& job) override;

 private:
  ThreadPool& pool_;
};

}  // namespace gpuhost::device
