// What the host's own kernels share with the code that launches them.
#pragma once

#include <cstdint>

#include "device/memory.hpp"

namespace gpuhost::device {

inline constexpr unsigned kernel_threads = 256;
inline constexpr int most_digests = 32;                           // regions in one launch
inline constexpr unsigned most_digest_blocks = 1024;              // for each region
inline constexpr std::uint64_t largest_total = 8 * most_digests;  // bytes

struct DigestJob {
  const unsigned char* data[most_digests];
  std::uint64_t bytes[most_digests];
  unsigned first_block[most_digests + 1];
};

inline constexpr int most_writes = 12;  // in one turnover

struct WriteJob {
  Write writes[most_writes];
  int count;
};

// Between the two kernels of a turnover, which leave it zero.
struct TurnoverState {
  unsigned long long digest;  // of all regions, each by its weight
  unsigned blocks_done;
};

// Odd, so that a change to any one region's digest changes the sum.
GPUHOST_ANYWHERE std::uint64_t digest_weight(std::uint64_t region) {
  return scramble(0, region) | 1;
}

enum class Verdict : std::uint64_t { pending, turned_over, differs };

// In pinned memory, which both sides read and write.
struct Mailbox {
  std::uint64_t released;  // the newest gate that may open
  std::uint64_t gave_up;   // the newest gate that ran out of patience
  Verdict verdict;         // of the last turnover
  std::uint64_t cycles, nanoseconds, tick_ns;
  // Each block's part of a digest, or of some other total.
  std::uint64_t partials[most_digests * most_digest_blocks];
};

}  // namespace gpuhost::device
