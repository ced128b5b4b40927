// Sums across threads. The whole warp must call those that shuffle.
#pragma once

#include "pack.cuh"

namespace parts {

inline constexpr unsigned warp_threads = 32;
inline constexpr unsigned whole_warp = 0xffffffff;

// Gives each thread the total of its run of `run` neighbours, a power of two up to the warp's size.
template <class T>
__device__ T warp_sum(T value, unsigned run = warp_threads) {
  for (unsigned bit = run / 2; bit > 0; bit /= 2) value += __shfl_xor_sync(whole_warp, value, bit);
  return value;
}

// Gives each thread the totals over the threads that are a multiple of `stride`, a power of two,
// away from it.
template <class T, int Width>
__device__ Pack<T, Width> warp_sum_strided(Pack<T, Width> values, unsigned stride) {
  for (unsigned bit = stride; bit < warp_threads; bit *= 2) {
    for (T& value : values.at) value += __shfl_xor_sync(whole_warp, value, bit);
  }
  return values;
}

// The sum of `Count` values that lie `stride` apart, as a tree, whose additions can overlap.
template <unsigned Count, class T>
__device__ T pairwise_sum(const T* first, unsigned stride = 1) {
  if constexpr (Count == 1) {
    return *first;
  } else {
    return pairwise_sum<Count / 2>(first, stride) +
           pairwise_sum<Count - Count / 2>(first + Count / 2 * stride, stride);
  }
}

}  // namespace parts
