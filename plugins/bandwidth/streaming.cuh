// Kernels that do nothing but move memory, 16 bytes to an access.
#pragma once

#include <cstdint>

#include "../parts/sums.cuh"

namespace {

constexpr unsigned block = 256;

__device__ inline std::size_t thread_index() {
  return std::size_t{blockIdx.x} * block + threadIdx.x;
}

__device__ inline uint32_t sum_of(uint4 words) { return words.x + words.y + words.z + words.w; }

__device__ inline uint4 load_past_l1(const uint4* address) {
  uint4 words;
  asm volatile("ld.global.cg.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "l"(address));
  return words;
}

// A resident grid with four loads in flight a thread. The loads pass L1 by, so that further passes
// over a small array measure L2. Each warp leaves the sum of what it read.
__global__ void read_words(const uint32_t* source, std::size_t count, unsigned passes,
                           uint32_t* sums) {
  const auto* vectors = reinterpret_cast<const uint4*>(source);
  const std::size_t whole = count / 4, step = std::size_t{gridDim.x} * block;
  uint32_t sum = 0;
  for (unsigned pass = 0; pass < passes; ++pass) {
    for (std::size_t i = thread_index(); i < whole; i += 4 * step) {
      uint4 loaded[4] = {};
#pragma unroll
      for (unsigned k = 0; k < 4; ++k) {
        if (i + k * step < whole) loaded[k] = load_past_l1(vectors + i + k * step);
      }
      for (const uint4& words : loaded) sum += sum_of(words);
    }
    if (thread_index() < count % 4) sum += source[4 * whole + thread_index()];
  }
  sum = parts::warp_sum(sum);
  if (threadIdx.x % 32 == 0) sums[thread_index() / 32] = sum;
}

// The rest take four elements a thread, and the thread after the last whole four takes the tail.

__global__ void write_words(uint32_t* destination, std::size_t count, uint32_t factor) {
  const std::size_t first = 4 * thread_index();
  const auto word = [=](std::size_t i) { return static_cast<uint32_t>(i + 1) * factor; };
  if (first + 4 <= count) {
    *reinterpret_cast<uint4*>(destination + first) = {word(first), word(first + 1), word(first + 2),
                                                      word(first + 3)};
  } else {
    for (std::size_t i = first; i < count; ++i) destination[i] = word(i);
  }
}

__global__ void copy_words(const uint32_t* __restrict__ source, uint32_t* __restrict__ destination,
                           std::size_t count) {
  const std::size_t first = 4 * thread_index();
  if (first + 4 <= count) {
    *reinterpret_cast<uint4*>(destination + first) =
        *reinterpret_cast<const uint4*>(source + first);
  } else {
    for (std::size_t i = first; i < count; ++i) destination[i] = source[i];
  }
}

__global__ void triad(float* __restrict__ a, const float* __restrict__ b,
                      const float* __restrict__ c, std::size_t count, float scale) {
  const std::size_t first = 4 * thread_index();
  if (first + 4 <= count) {
    const float4 x = *reinterpret_cast<const float4*>(b + first);
    const float4 y = *reinterpret_cast<const float4*>(c + first);
    *reinterpret_cast<float4*>(a + first) = {x.x + scale * y.x, x.y + scale * y.y,
                                             x.z + scale * y.z, x.w + scale * y.w};
  } else {
    for (std::size_t i = first; i < count; ++i) a[i] = b[i] + scale * c[i];
  }
}

}  // namespace
