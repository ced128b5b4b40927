// The tuned kernels. A block's x dimension runs along memory, and its y dimension across it. The
// grid's x dimension covers the rows; its y dimension splits the columns, for a matrix with too
// few rows to fill the card. The last block of a split collects the sums of the others.
#pragma once

#include "../parts/mailbox.cuh"
#include "../parts/pack.cuh"
#include "../parts/shuffles.cuh"
#include "problem.hpp"

namespace gemv {

inline constexpr unsigned most_threads = 1024;

// Column-major. A thread owns `Width` neighbouring rows, and keeps `Loads` columns in flight.
template <class T, int Width, int Loads>
__global__ void __launch_bounds__(most_threads)
    down_columns(Problem<T> problem, parts::Mailboxes<T> split_sums) {
  __shared__ parts::Pack<T, Width> layers[most_threads];
  const unsigned block_rows = blockDim.x * Width;
  const std::size_t first_row = std::size_t{blockIdx.x} * block_rows;
  const std::size_t row = first_row + threadIdx.x * Width;
  const bool collects = blockIdx.y == gridDim.y - 1;

  parts::Pack<T, Width> sums = {};
  if (row < problem.rows) {
    if (collects && threadIdx.y < blockIdx.y) split_sums.expect(threadIdx.y * problem.rows + row);
    const unsigned step = gridDim.y * blockDim.y;
    const std::size_t a_step = step * problem.rows;
    std::size_t col = blockIdx.y * blockDim.y + threadIdx.y;
    for (const T* next = problem.a + col * problem.rows + row; col < problem.cols;) {
      parts::Pack<T, Width> a[Loads] = {};
      T x[Loads] = {};
#pragma unroll
      for (int load = 0; load < Loads; ++load, col += step, next += a_step) {
        if (col < problem.cols) {
          a[load] = parts::load_once<Width>(next);
          x[load] = __ldg(problem.x + col);
        }
      }
#pragma unroll
      for (int load = 0; load < Loads; ++load) {
        for (int i = 0; i < Width; ++i) sums.at[i] += a[load].at[i] * x[load];
      }
    }
    for (unsigned split = threadIdx.y; collects && split < blockIdx.y; split += blockDim.y) {
      const auto others = split_sums.template take<Width>(split * problem.rows + row);
      for (int i = 0; i < Width; ++i) sums.at[i] += others.at[i];
    }
  }

  // Threads of one warp that own the same rows add by shuffles, which leaves a layer of sums for
  // each warp, or for each row of threads if that is wider. The layers meet in shared memory.
  for (T& sum : sums.at) sum = parts::warp_sum(sum, blockDim.x);
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  const unsigned threads = blockDim.x * blockDim.y;
  const unsigned layer_shift = 31 - __clz(max(blockDim.x, parts::warp_threads));
  const unsigned layer = thread >> layer_shift;
  if (thread - (layer << layer_shift) < blockDim.x) layers[layer * blockDim.x + threadIdx.x] = sums;
  __syncthreads();
  for (unsigned i = thread; i < block_rows && first_row + i < problem.rows; i += threads) {
    T sum = 0;
#pragma unroll 8
    for (unsigned k = 0; k < threads >> layer_shift; ++k) {
      sum += layers[k * blockDim.x + i / Width].at[i % Width];
    }
    if (collects) {
      problem.y[first_row + i] = sum;
    } else {
      split_sums.put(blockIdx.y * problem.rows + first_row + i, sum);
    }
  }
}

// Row-major. A row of threads shares a row of A, each with `Loads` runs of `Width` in flight.
template <class T, int Width, int Loads>
__global__ void __launch_bounds__(most_threads)
    along_rows(Problem<T> problem, parts::Mailboxes<T> split_sums) {
  __shared__ T warp_sums[most_threads / parts::warp_threads];
  const std::size_t row = std::size_t{blockIdx.x} * blockDim.y + threadIdx.y;
  const bool collects = blockIdx.y == gridDim.y - 1;

  T sum = 0;
  if (row < problem.rows) {
    if (collects && threadIdx.x < blockIdx.y) split_sums.expect(row * gridDim.y + threadIdx.x);
    const T* const a_row = problem.a + row * problem.cols;
    const unsigned step = gridDim.y * blockDim.x * Width;
    for (std::size_t col = (blockIdx.y * blockDim.x + threadIdx.x) * Width; col < problem.cols;) {
      parts::Pack<T, Width> a[Loads] = {}, x[Loads] = {};
#pragma unroll
      for (int load = 0; load < Loads; ++load, col += step) {
        if (col < problem.cols) {
          a[load] = parts::load_once<Width>(a_row + col);
          x[load] = parts::load<Width>(problem.x + col);
        }
      }
#pragma unroll
      for (int load = 0; load < Loads; ++load) {
        for (int i = 0; i < Width; ++i) sum += a[load].at[i] * x[load].at[i];
      }
    }
    for (unsigned split = threadIdx.x; collects && split < blockIdx.y; split += blockDim.x) {
      sum += split_sums.take(row * gridDim.y + split).at[0];
    }
  }

  sum = parts::warp_sum(sum, 1, blockDim.x);
  if (blockDim.x > parts::warp_threads) {
    const unsigned warps = blockDim.x / parts::warp_threads;
    T* const row_sums = warp_sums + threadIdx.y * warps;
    if (threadIdx.x % parts::warp_threads == 0) row_sums[threadIdx.x / parts::warp_threads] = sum;
    __syncthreads();
    sum = parts::warp_sum(threadIdx.x < warps ? row_sums[threadIdx.x] : 0, 1, warps);
  }
  if (threadIdx.x != 0 || row >= problem.rows) return;
  if (collects) {
    problem.y[row] = sum;
  } else {
    split_sums.put(row * gridDim.y + blockIdx.y, sum);
  }
}

}  // namespace gemv
