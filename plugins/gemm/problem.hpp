// What every variant of the matrix product is given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>

#include "gpuhost/plugin.hpp"

namespace gemm {

using gpuhost::formats::bf16, gpuhost::formats::e4m3, gpuhost::formats::f16, gpuhost::formats::tf32;

// c = a bᵀ, all row-major: a is m × k, and b is n × k, as a linear layer holds its weights. T is
// the type in which they are multiplied.
template <class T>
struct Problem {
  using In = std::conditional_t<std::is_same_v<T, tf32>, float, T>;
  using Accumulator = std::conditional_t<std::is_same_v<T, int8_t>, int32_t, float>;
  using Out = std::conditional_t<std::is_same_v<T, e4m3>, bf16,
                                 std::conditional_t<sizeof(In) == 2, In, Accumulator>>;

  const In* a;
  const In* b;
  Out* c;
  std::size_t m, n, k;
};

// A variant is a function object that takes (Setup&, Problem<T>), prepares, and returns this.
using Launch = std::function<void(gpuhost::Stream)>;

}  // namespace gemm
