// The reference on a GPU: ordinary multiply-adds, each sum in the order of its terms. It is tiled
// because a check runs it twice for each draw.
#pragma once

#include "../parts/cpu_loops.hpp"
#include "problem.hpp"

namespace gemm::plain {

constexpr int side = 16, each = 8, tile = side * each;  // a thread has each × each sums

template <class Sum, class T, class Out>
__global__ void __launch_bounds__(side* side) product(Problem<T> problem, Out* c) {
  __shared__ Sum a[side][tile + 1], b[side][tile + 1];
  const std::size_t across = (problem.n + tile - 1) / tile, k = problem.k;
  const std::size_t top = blockIdx.x / across * tile, left = blockIdx.x % across * tile;
  const unsigned x = threadIdx.x, y = threadIdx.y;
  Sum sums[each][each] = {};
  // The next terms are on their way while these are added.
  using In = typename Problem<T>::In;
  In next_a[each], next_b[each];
  const auto fetch = [&](std::size_t at) {
    for (int i = 0; i < each; ++i) {
      const std::size_t row = top + y + i * side, col = left + y + i * side;
      next_a[i] = row < problem.m && at < k ? problem.a[row * k + at] : In{};
      next_b[i] = col < problem.n && at < k ? problem.b[col * k + at] : In{};
    }
  };
  fetch(x);
  for (std::size_t first = 0; first < k; first += side) {
    for (int i = 0; i < each; ++i) {
      a[x][y + i * side] = static_cast<Sum>(static_cast<float>(next_a[i]));
      b[x][y + i * side] = static_cast<Sum>(static_cast<float>(next_b[i]));
    }
    fetch(first + side + x);
    __syncthreads();
#pragma unroll 2
    for (int step = 0; step < side; ++step) {
      for (int i = 0; i < each; ++i) {
        for (int j = 0; j < each; ++j) sums[i][j] += a[step][y + i * side] * b[step][x + j * side];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < each; ++i) {
#pragma unroll
    for (int j = 0; j < each; ++j) {
      const std::size_t row = top + y + i * side, col = left + x + j * side;
      if (row < problem.m && col < problem.n) c[row * problem.n + col] = Out(sums[i][j]);
    }
  }
}

// It adds in double for a product in double, and otherwise as the variants do.
template <class T, class Out>
void multiply(const Problem<T>& problem, Out* c, cudaStream_t stream) {
  using Sum =
      std::conditional_t<std::is_same_v<Out, double>, double, typename Problem<T>::Accumulator>;
  const unsigned tiles =
      gpuhost::blocks(parts::divide_up(problem.m, tile) * parts::divide_up(problem.n, tile), 1);
  product<Sum><<<tiles, dim3(side, side), 0, stream>>>(problem, c);
}

}  // namespace gemm::plain
