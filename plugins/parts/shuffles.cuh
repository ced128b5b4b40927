// Sums across the threads of a warp.
#pragma once

namespace parts {

inline constexpr unsigned warp_threads = 32;

// Gives each thread the total over those whose lane differs from its own only in the bits from
// `low` up to, but not including, `high`. Both are powers of two. The whole warp must call it.
template <class T>
__device__ T warp_sum(T value, unsigned low = 1, unsigned high = warp_threads) {
#pragma unroll
  for (unsigned bit = warp_threads / 2; bit > 0; bit /= 2) {
    if (bit >= low && bit < high) value += __shfl_xor_sync(0xffffffff, value, bit);
  }
  return value;
}

}  // namespace parts
