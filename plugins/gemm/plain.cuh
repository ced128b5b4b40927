// The reference on a GPU: ordinary multiply-adds, each sum in the order of its terms. It is tiled
// only enough to take a tenth of a second for 8192³.
#pragma once

#include "../parts/cpu_loops.hpp"
#include "problem.hpp"

namespace gemm::plain {

constexpr int side = 16, each = 4, tile = side * each;  // a thread has each × each sums

template <class Sum, class T, class Out>
__global__ void product(Problem<T> problem, Out* c) {
  __shared__ Sum a[side][tile + 1], b[side][tile + 1];
  const std::size_t across = (problem.n + tile - 1) / tile, k = problem.k;
  const std::size_t top = blockIdx.x / across * tile, left = blockIdx.x % across * tile;
  const unsigned x = threadIdx.x, y = threadIdx.y;
  Sum sums[each][each] = {};
  for (std::size_t first = 0; first < k; first += side) {
    const std::size_t at = first + x;
    for (unsigned i = y; i < tile; i += side) {
      a[x][i] = top + i < problem.m && at < k ? static_cast<Sum>(problem.a[(top + i) * k + at]) : 0;
      b[x][i] =
          left + i < problem.n && at < k ? static_cast<Sum>(problem.b[(left + i) * k + at]) : 0;
    }
    __syncthreads();
    for (int step = 0; step < side; ++step) {
      for (int i = 0; i < each; ++i) {
        for (int j = 0; j < each; ++j) sums[i][j] += a[step][y + i * side] * b[step][x + j * side];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < each; ++i) {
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
