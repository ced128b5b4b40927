// A memory space, and the few things that the host does to buffers in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "device/comparing/jitter.hpp"
#include "device/comparing/jumps.hpp"
#include "device/patterns.hpp"
#include "device/scan.hpp"
#include "device/strided.hpp"

namespace gpuhost::device {

inline constexpr std::uint64_t buffer_alignment = 256;

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

struct Region {
  std::byte* data = nullptr;
  std::uint64_t bytes = 0;
  std::byte* end() const { return data + bytes; }
};

inline std::uint64_t bytes_of(const std::vector<Region>& regions) {
  std::uint64_t bytes = 0;
  for (const Region& region : regions) bytes += region.bytes;
  return bytes;
}

enum class Placement {
  guarded,  // aligned, between unmapped pages, with as little slack after it as alignment allows
  exact,    // no slack after it: ends at an unmapped page, or is a plain allocation for a sanitizer
};

struct Allocation {
  Region region;
  Region mapping;  // the region with its slack
  std::shared_ptr<void> owner;

  Region slack_before() const {
    return {mapping.data, static_cast<std::uint64_t>(region.data - mapping.data)};
  }
  Region slack_after() const {
    return {region.end(), static_cast<std::uint64_t>(mapping.end() - region.end())};
  }
};

// New contents for a region: a seeded fill, a copy, or else a pattern.
struct Write {
  Region to;
  std::uint64_t pattern = 0;
  const std::byte* from = nullptr;
  bool seeded = false;
  Fill fill{};
};

// Calls take effect in order. Those that return nothing may still be running on a GPU.
class Memory {
 public:
  virtual ~Memory() = default;

  // Whether the CPU can use its addresses.
  virtual bool on_host() const = 0;
  virtual std::uint64_t total_bytes() const = 0;
  virtual std::uint64_t available_bytes() const = 0;
  // Returns an allocation with no owner if there is no room.
  virtual Allocation allocate(std::uint64_t bytes, Placement placement) = 0;

  virtual void fill(Region region, const Fill& fill) = 0;
  // Repeats `pattern`, in step with addresses that are multiples of 8.
  virtual void set_pattern(Region region, std::uint64_t pattern) = 0;
  virtual void copy(Region to, const std::byte* from) = 0;
  virtual void upload(Region to, const void* from) = 0;
  // Any thread may call it.
  virtual void download(void* to, Region from) = 0;
  // Reads the region, to bring it into the cache.
  virtual void touch(Region region) = 0;
  virtual std::vector<std::uint64_t> digest(const std::vector<Region>& regions) = 0;
  virtual void convert(const Conversion& job) = 0;
  virtual void copy_strided(const StridedCopy& job) = 0;
  virtual Matches scan(const Scan& job) = 0;
  // Each adds up all the parts of its job. The CPU and the GPU compile the same code for them.
  virtual ValueRange jitter(const Jitter& job) = 0;
  virtual NoiseTotals estimate(const NoisePass& job) = 0;
  virtual Deviation compare(const Comparison& job) = 0;
  virtual Jumps search(const JumpSearch& job) = 0;
};

inline void write(Memory& memory, const Write& job) {
  if (job.seeded) {
    memory.fill(job.to, job.fill);
  } else if (job.from != nullptr) {
    memory.copy(job.to, job.from);
  } else {
    memory.set_pattern(job.to, job.pattern);
  }
}

struct MemoryRegion {
  Memory* memory;
  Region region;
};

// With one call for each memory space, since on a GPU each call is a round trip.
std::vector<std::uint64_t> digests_of(const std::vector<MemoryRegion>& regions);

inline std::vector<std::byte> download(Memory& memory, Region region) {
  std::vector<std::byte> bytes(region.bytes);
  memory.download(bytes.data(), region);
  return bytes;
}

}  // namespace gpuhost::device
