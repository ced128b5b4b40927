// The tuned kernel for a row-major matrix.
#pragma once

#include "../parts/mailbox.cuh"
#include "../parts/pack.cuh"
#include "../parts/sums.cuh"
#include "problem.hpp"

namespace gemv {

inline constexpr unsigned row_threads = 256;

// The packs of A that a thread has in flight.
template <class T, int Width>
inline constexpr int row_loads = 64 / sizeof(parts::Pack<T, Width>);

// A block is lanes x rows: the threads along its x dimension share a row. When there are too few
// rows to fill the card, the grid's y dimension splits the columns, and the last block of a row
// collects the sums of the others.
template <class T, int Width>
__global__ void __launch_bounds__(row_threads, 1)
    along_rows(Problem<T> problem, parts::Mailboxes<T> split_sums) {
  constexpr int loads = row_loads<T, Width>;
  __shared__ T warp_sums[row_threads / parts::warp_threads];
  const std::size_t row = std::size_t{blockIdx.x} * blockDim.y + threadIdx.y;
  const bool collects = blockIdx.y == gridDim.y - 1;

  T sum = 0;
  if (row < problem.rows) {
    const unsigned senders = collects ? blockIdx.y : 0;
    if (threadIdx.x < senders) split_sums.expect(row * gridDim.y + threadIdx.x);
    const unsigned step = gridDim.y * blockDim.x * Width;
    for (std::size_t col = (blockIdx.y * blockDim.x + threadIdx.x) * Width; col < problem.cols;
         col += loads * step) {
      const unsigned left = parts::at_most(problem.cols - col, loads * step);
      const T* const next_a = problem.a + row * problem.cols + col;
      const T* const next_x = problem.x + col;
      parts::Pack<T, Width> a[loads] = {}, x[loads] = {};
#pragma unroll
      for (int load = 0; load < loads; ++load) {
        if (load == 0 || load * step < left) {
          a[load] = parts::load_once<Width>(next_a + load * step);
          x[load] = parts::load<Width>(next_x + load * step);
        }
      }
#pragma unroll
      for (int load = 0; load < loads; ++load) {
        for (int i = 0; i < Width; ++i) sum += a[load].at[i] * x[load].at[i];
      }
    }
    for (unsigned split = threadIdx.x; split < senders; split += blockDim.x) {
      sum += split_sums.take(row * gridDim.y + split).at[0];
    }
  }

  sum = parts::warp_sum(sum, min(blockDim.x, parts::warp_threads));
  if (blockDim.x > parts::warp_threads) {
    const unsigned warps = blockDim.x / parts::warp_threads;
    T* const row_sums = warp_sums + threadIdx.y * warps;
    if (threadIdx.x % parts::warp_threads == 0) row_sums[threadIdx.x / parts::warp_threads] = sum;
    __syncthreads();
    sum = parts::warp_sum(threadIdx.x < warps ? row_sums[threadIdx.x] : 0, warps);
  }
  if (threadIdx.x != 0 || row >= problem.rows) return;
  if (collects) {
    problem.y[row] = sum;
  } else {
    split_sums.put(row * gridDim.y + blockIdx.y, sum);
  }
}

}  // namespace gemv
