// One warp's step on the tensor cores, for Ampere and later: sums[16 × 8] += a[16 rows] b[8 rows]ᵀ,
// where each row is 32 bytes of any type. So the registers are laid out alike for all of them.
#pragma once

#include <cstdint>
#include <type_traits>

#include "problem.hpp"

namespace gemm {

// 16 rows of 32 bytes, spread over a warp: the first 16 bytes of rows 0 to 7 and of rows 8 to 15,
// and then the last 16 bytes of each. Lane l holds word l % 4 of row l / 4.
struct Fragment {
  uint32_t words[4];
};

// Lane l names the 16 bytes of row l % 16, half l / 16.
__device__ inline Fragment load_fragment(const uint4* shared) {
  Fragment loaded;
  auto& w = loaded.words;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
               : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(shared)))
               : "memory");
  return loaded;
}

#define GEMM_MMA(shape, types, kind)                                                            \
  asm("mma.sync.aligned." shape ".row.col." types                                               \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                        \
      : kind(sums[0]), kind(sums[1]), kind(sums[2]), kind(sums[3])                              \
      : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b.words[half]), \
        "r"(b.words[half + 2]))

// Each float as the sum of a TF32 value and a remainder.
__device__ inline void split(const Fragment& whole, Fragment& high, Fragment& low) {
  for (int i = 0; i < 4; ++i) {
    high.words[i] = (whole.words[i] + 0x1000) & ~0x1fffU;
    low.words[i] =
        __float_as_uint(__uint_as_float(whole.words[i]) - __uint_as_float(high.words[i]));
  }
}

// With one `half` of b's rows. Lane l has the sums of rows l / 4 and l / 4 + 8, in columns
// 2 (l % 4) and the next.
template <class T, class Sum>
__device__ void multiply_add(Sum (&sums)[4], const Fragment& a, const Fragment& b, int half) {
  // NOLINTNEXTLINE(bugprone-branch-clone): the instructions differ
  if constexpr (std::is_same_v<T, bf16>) {
    GEMM_MMA("m16n8k16", "f32.bf16.bf16.f32", "+f");
  } else if constexpr (std::is_same_v<T, f16>) {
    GEMM_MMA("m16n8k16", "f32.f16.f16.f32", "+f");
  } else if constexpr (std::is_same_v<T, tf32>) {
    GEMM_MMA("m16n8k8", "f32.tf32.tf32.f32", "+f");
  } else if constexpr (std::is_same_v<T, int8_t>) {
    GEMM_MMA("m16n8k32", "s32.s8.s8.s32", "+r");
  } else {
    // Three TF32 products have a float's precision. Tensor cores truncate what they add, so the
    // long sum is kept outside them.
    Fragment a_high, a_low, b_high, b_low;
    split(a, a_high, a_low);
    split(b, b_high, b_low);
    float step[4] = {};
    multiply_add<tf32>(step, a_low, b_high, half);
    multiply_add<tf32>(step, a_high, b_low, half);
    multiply_add<tf32>(step, a_high, b_high, half);
    for (int i = 0; i < 4; ++i) sums[i] += step[i];
  }
}

#undef GEMM_MMA

}  // namespace gemm
