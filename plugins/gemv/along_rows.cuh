// The tuned kernel for a row-major matrix.
#pragma once

#include <algorithm>

#include "../parts/mailbox.cuh"
#include "../parts/sums.cuh"
#include "elements.cuh"
#include "problem.hpp"

namespace gemv {

inline constexpr unsigned row_threads = 256;

// The packs of A that a thread has in flight: 64 bytes, but for lone 16-bit elements.
template <class T, int Width>
inline constexpr int row_loads = std::min<int>(16, 64 / (Width * sizeof(T)));

// This thread's share of a row's sum, from the packs at `first`, `first + step` and so on.
template <int Width, class T>
__device__ Accumulator<T> sum_along(const T* row, const T* vector, std::size_t cols,
                                    std::size_t first, unsigned step) {
  constexpr int loads = row_loads<T, Width>, chains = Width == 8 ? 2 : 1;
  Accumulator<T> sums[chains] = {};
  for (std::size_t col = first; col < cols; col += loads * step) {
    const unsigned left = parts::at_most(cols - col, loads * step);
    const T* const next_a = row + col;
    const T* const next_x = vector + col;
    Loaded<T, Width> a[loads] = {}, x[loads] = {};
#pragma unroll
    for (int load = 0; load < loads; ++load) {
      if (load == 0 || load * step < left) {
        a[load] = load_matrix<Width>(next_a + load * step);
        x[load] = load_vector<Width>(next_x + load * step);
      }
    }
#pragma unroll
    for (int load = 0; load < loads; ++load) {
      for (int i = 0; i < Width; ++i) sums[i % chains] += element(a[load], i) * element(x[load], i);
    }
  }
  return parts::pairwise_sum<chains>(sums);
}

// The same for a long row that is not aligned, and a warp or more. Its first few elements are taken
// apart, so that each load of a warp's is of whole cache lines.
template <class T>
__device__ Accumulator<T> sum_from_line(const T* row, const T* vector, std::size_t cols,
                                        unsigned first, unsigned step) {
  const auto head = static_cast<unsigned>((0 - reinterpret_cast<uintptr_t>(row) / sizeof(T)) %
                                          parts::warp_threads);
  Loaded<T, 1> a = {}, x = {};
  if (first < head) {
    a = load_matrix<1>(row + first);
    x = load_vector<1>(vector + first);
  }
  const Accumulator<T> rest = sum_along<1>(row, vector, cols, head + first, step);
  return rest + element(a, 0) * element(x, 0);
}

// A block is lanes x rows: the threads along its x dimension share a row. When there are too few
// rows to fill the card, the grid's y dimension splits the columns, and the last block of a row
// collects the sums of the others. Four blocks must fit on a multiprocessor, as the plan assumes.
template <class T, int Width, bool FromLine = false>
__global__ void __launch_bounds__(row_threads, FromLine ? 4 : 1)
    along_rows(Problem<T> problem, parts::Mailboxes<Accumulator<T>> split_sums) {
  using Sum = Accumulator<T>;
  __shared__ Sum warp_sums[row_threads / parts::warp_threads];
  const std::size_t row = std::size_t{blockIdx.x} * blockDim.y + threadIdx.y;
  const bool collects = blockIdx.y == gridDim.y - 1;

  parts::Pack<Sum, 1> own = {};
  if (row < problem.rows) {
    const unsigned senders = collects ? blockIdx.y : 0;
    if (threadIdx.x < senders) split_sums.expect(row * gridDim.y + threadIdx.x);
    const T* const a = problem.a + row * problem.cols;
    const unsigned first = (blockIdx.y * blockDim.x + threadIdx.x) * Width;
    const unsigned step = gridDim.y * blockDim.x * Width;
    own.at[0] = FromLine ? sum_from_line(a, problem.x, problem.cols, first, step)
                         : sum_along<Width>(a, problem.x, problem.cols, first, step);
    split_sums.template collect<1>(own, row * gridDim.y, 1, threadIdx.x, blockDim.x, senders);
  }

  Sum sum = parts::warp_sum(own.at[0], min(blockDim.x, parts::warp_threads));
  if (blockDim.x > parts::warp_threads) {
    const unsigned warps = blockDim.x / parts::warp_threads;
    Sum* const row_sums = warp_sums + threadIdx.y * warps;
    if (threadIdx.x % parts::warp_threads == 0) row_sums[threadIdx.x / parts::warp_threads] = sum;
    __syncthreads();
    sum = parts::warp_sum(threadIdx.x < warps ? row_sums[threadIdx.x] : 0, warps);
  }
  if (threadIdx.x != 0 || row >= problem.rows) return;
  if (collects) {
    store(problem.y + row, sum);
  } else {
    split_sums.put(row * gridDim.y + blockIdx.y, sum);
  }
}

}  // namespace gemv
