// One element's work done directly, through shared memory, and 16 bytes at a time.
#pragma once

#include <cstddef>

#include "../parts/pack.cuh"

namespace elementwise {

inline constexpr unsigned tile = 16;

__device__ inline float updated(float a, float b) {
  b += a;
  return a + b > 10 ? b * -2 : b + 1;
}

__global__ void direct(const float* a, float* b, std::size_t width, std::size_t height) {
  const std::size_t x = std::size_t{blockIdx.x} * tile + threadIdx.x;
  const std::size_t y = std::size_t{blockIdx.y} * tile + threadIdx.y;
  if (x < width && y < height) b[y * width + x] = updated(a[y * width + x], b[y * width + x]);
}

// Each element is used once, so staging it saves no load and only adds work. The tiles are indexed
// [x][y], so a warp's threads are 16 words apart and share 4 of the 32 banks. One word of padding
// in each row spreads them out.
template <unsigned Padding>
__global__ void through_shared(const float* a, float* b, std::size_t width, std::size_t height) {
  __shared__ float a_tile[tile][tile + Padding], b_tile[tile][tile + Padding];
  const std::size_t x = std::size_t{blockIdx.x} * tile + threadIdx.x;
  const std::size_t y = std::size_t{blockIdx.y} * tile + threadIdx.y;
  const bool inside = x < width && y < height;
  float& own_a = a_tile[threadIdx.x][threadIdx.y];
  float& own_b = b_tile[threadIdx.x][threadIdx.y];
  if (inside) {
    own_a = a[y * width + x];
    own_b = b[y * width + x];
  }
  __syncthreads();
  if (inside) own_b = updated(own_a, own_b);
  __syncthreads();
  if (inside) b[y * width + x] = own_b;
}

// The rows are contiguous, so the arrays are taken as one run, four elements to a thread.
__global__ void tuned(const float* a, float* b, std::size_t count) {
  constexpr int width = parts::full_width<float>;
  const std::size_t first = (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x) * width;
  if (first + width > count) {
    for (std::size_t i = first; i < count; ++i) b[i] = updated(a[i], b[i]);
    return;
  }
  const auto a_pack = parts::load<width>(a + first);
  auto b_pack = parts::load<width>(b + first);
  for (int i = 0; i < width; ++i) b_pack.at[i] = updated(a_pack.at[i], b_pack.at[i]);
  *reinterpret_cast<parts::Pack<float>*>(b + first) = b_pack;
}

}  // namespace elementwise
