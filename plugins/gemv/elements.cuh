// How the tuned kernels load, multiply and store the elements of each type.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "../parts/pack.cuh"
#include "problem.hpp"

namespace gemv {

// `Width` elements as they are loaded. Those of 16 bits stay in pairs until they are multiplied,
// since taking them apart would wait for the load.
template <class T, int Width>
struct Loaded {
  using Word =
      std::conditional_t<sizeof(T) == 2, std::conditional_t<Width == 1, uint16_t, uint32_t>, T>;
  static constexpr int count = Width * sizeof(T) / sizeof(Word);
  parts::Pack<Word, count> words;
};

// Lone elements are for a matrix that is not aligned. Neighbouring warps then share sectors, which
// must stay in the cache.
template <int Width, class T>
__device__ Loaded<T, Width> load_matrix(const T* first) {
  const auto* const word = reinterpret_cast<const typename Loaded<T, Width>::Word*>(first);
  if constexpr (Width == 1) {
    return {{{__ldg(word)}}};
  } else {
    return {parts::load_once<Loaded<T, Width>::count>(word)};
  }
}

template <int Width, class T>
__device__ Loaded<T, Width> load_vector(const T* first) {
  using Word = typename Loaded<T, Width>::Word;
  return {parts::load<Loaded<T, Width>::count>(reinterpret_cast<const Word*>(first))};
}

template <class T, int Width>
__device__ Accumulator<T> element(const Loaded<T, Width>& loaded, int i) {
  if constexpr (sizeof(T) == 2) {
    const uint32_t pair = loaded.words.at[i / 2];
    if (std::is_same_v<T, bf16>)
      return __uint_as_float(i % 2 == 0 ? pair << 16 : pair & 0xffff0000);
    return __half2float(__ushort_as_half(static_cast<uint16_t>(i % 2 == 0 ? pair : pair >> 16)));
  } else {
    return loaded.words.at[i];
  }
}

template <class T>
__device__ void store(T* to, Accumulator<T> sum) {
  if constexpr (std::is_same_v<T, bf16>) {
    to->bits = __bfloat16_as_ushort(__float2bfloat16(sum));
  } else if constexpr (std::is_same_v<T, f16>) {
    to->bits = __half_as_ushort(__float2half(sum));
  } else {
    *to = sum;
  }
}

}  // namespace gemv
