#pragma once

#include <span>

#include "device/cpu/host_memory.hpp"
#include "device/cuda/context.hpp"
#include "device/gpu_attributes.hpp"

namespace gpuhost::device {

// The GPU's own memory, worked on by the host's kernels on one stream.
class GpuMemory : public Memory {
 public:
  GpuMemory(const Context& context, const GpuAttributes& gpu, CUstream stream);

  bool on_host() const override { return false; }
  std::uint64_t total_bytes() const override { return gpu_.record.memory_bytes; }
  std::uint64_t available_bytes() const override;
  Allocation allocate(std::uint64_t bytes, Placement placement) override;
  void fill(Region region, const Fill& fill) override;
  void set_pattern(Region region, std::uint64_t pattern) override;
  void copy(Region to, const std::byte* from) override;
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

  // The grid of a kernel that passes over so many bytes.
  unsigned blocks_for(std::uint64_t bytes) const;
  // For most_digests regions at most.
  DigestJob digest_job(std::span<const Region> regions) const;

 private:
  Allocation allocate_plain(std::uint64_t bytes);
  Allocation take_granule();
  Allocation map_guarded(std::uint64_t mapped);
  template <class Total, class Job>
  Total sum_over_blocks(CUfunction kernel, const Job& job, std::uint64_t elements);

  const Context& context_;
  const GpuAttributes& gpu_;
  CUstream stream_;
  unsigned full_grid_;
  CUmemAllocationProp properties_{};
  std::size_t granule_ = 0;  // 0 if the card cannot map memory itself, and so has no guard pages
  std::vector<Allocation> granules_;  // those with no other owner are free
};

// Host memory that the GPU can reach directly.
class PinnedMemory : public HostMemory {
 public:
  PinnedMemory(ThreadPool& pool, const GpuAttributes& gpu) : HostMemory(pool), gpu_(gpu) {}
  Allocation allocate(std::uint64_t bytes, Placement placement) override;

 private:
  Allocation register_guarded_pages(std::uint64_t bytes);
  Allocation allocate_from_driver(std::uint64_t bytes) const;

  const GpuAttributes& gpu_;
};

}  // namespace gpuhost::device
