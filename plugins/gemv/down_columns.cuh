// The tuned kernels for a column-major matrix.
//
// A block owns a band of rows, which `lanes` neighbouring threads cover with `Width` rows each. Its
// other threads repeat that for other columns. When there are too few bands to fill the card, the
// grid's y dimension splits the columns further.
//
// The 1 in __launch_bounds__ lets the compiler spend registers. Without it, it multiplies between
// the loads to save a few, and each multiplication waits for DRAM.
#pragma once

#include "../parts/cluster.cuh"
#include "../parts/mailbox.cuh"
#include "../parts/pack.cuh"
#include "../parts/sums.cuh"
#include "elements.cuh"
#include "problem.hpp"

namespace gemv {

inline constexpr unsigned band_threads = 256;

// The columns that a thread has in flight.
template <int Width>
inline constexpr int column_loads = Width == 1 ? 16 : 8;

// The sums of `Width` rows over the columns of group `group` of `groups`. The groups take turns at
// runs of `Run` columns. Index holds any element's index; with 32 bits the first load issues
// sooner.
template <int Width, int Run, int Loads = column_loads<Width>, class T, class Index>
__device__ parts::Pack<T, Width> sum_columns(const Problem<T>& problem, Index row, unsigned group,
                                             unsigned groups) {
  parts::Pack<T, Width> sums = {};
  const auto rows = static_cast<Index>(problem.rows), cols = static_cast<Index>(problem.cols);
  if (row >= rows) return sums;
  const unsigned step = groups * Run;
  const T* next = problem.a + (group * Run * rows + row);
  for (Index col = group * Run; col < cols; col += groups * Loads) {
    const unsigned left = parts::at_most(cols - col, groups * Loads);
    const T* const next_x = problem.x + col;
    parts::Pack<T, Width> a[Loads] = {};
    T x[Loads] = {};
#pragma unroll
    for (int load = 0; load < Loads; ++load) {
      const unsigned offset = load / Run * step + load % Run;
      if (load == 0 || offset < left) {
        a[load] = load_matrix<Width>(next).words;
        x[load] = __ldg(next_x + offset);
      }
      next += (load % Run == Run - 1 ? step - (Run - 1) : 1) * rows;
    }
#pragma unroll
    for (int load = 0; load < Loads; ++load) {
      for (int i = 0; i < Width; ++i) sums.at[i] += a[load].at[i] * x[load];
    }
  }
  return sums;
}

// Gives thread i the block's total for row i of a band that a warp, or part of one, covers.
template <unsigned Threads, unsigned Lanes, class T, int Width>
__device__ T band_sum(parts::Pack<T, Width> sums) {
  constexpr unsigned warps = Threads / parts::warp_threads;
  __shared__ parts::Pack<T, Width> warp_sums[warps][Lanes];
  sums = parts::warp_sum_strided(sums, Lanes);
  const unsigned lane = threadIdx.x % parts::warp_threads;
  if (lane < Lanes) warp_sums[threadIdx.x / parts::warp_threads][lane] = sums;
  __syncthreads();
  if (threadIdx.x >= Lanes * Width) return 0;
  return parts::pairwise_sum<warps>(reinterpret_cast<T*>(warp_sums) + threadIdx.x, Lanes * Width);
}

// A matrix with rows enough for every thread has no sums to pass on.
template <class T, int Width>
__global__ void __launch_bounds__(band_threads, 1) threads_alone(Problem<T> problem) {
  const std::size_t row = (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x) * Width;
  const auto sums = sum_columns<Width, column_loads<Width>>(problem, row, 0, 1);
  if (row < problem.rows) *reinterpret_cast<parts::Pack<T, Width>*>(problem.y + row) = sums;
}

// Each block takes all the columns of its band. All of them want the same part of x at once, and
// queue at one slice of L2; runs of 4 columns let a warp ask for whole lines of it.
template <class T, int Width, unsigned Threads, unsigned Lanes, int Loads>
__global__ void __launch_bounds__(Threads, 1) bands_alone(Problem<T> problem) {
  const unsigned first_row = blockIdx.x * Lanes * Width;
  if (threadIdx.x == 0) parts::prefetch(problem.y + first_row);
  const T sum = band_sum<Threads, Lanes>(sum_columns<Width, 4, Loads>(
      problem, first_row + threadIdx.x % Lanes * Width, threadIdx.x / Lanes, Threads / Lanes));
  const unsigned row = first_row + threadIdx.x;
  if (threadIdx.x < Lanes * Width && row < problem.rows) problem.y[row] = sum;
}

// The blocks of a cluster split a band's columns, and send their sums to the first.
template <class T, int Width, unsigned Lanes>
__global__ void __launch_bounds__(band_threads, 1)
    bands_in_clusters(Problem<T> problem, unsigned splits) {
  constexpr unsigned band = Lanes * Width, groups = band_threads / Lanes;
  __shared__ parts::ClusterInbox<T, parts::most_cluster_blocks * band> inbox;
  const unsigned first_row = blockIdx.x * band;
  const bool leads = threadIdx.x == 0 && blockIdx.y == 0;
  inbox.open(leads);
  if (leads) parts::prefetch(problem.y + first_row);
  const auto sums =
      sum_columns<Width, 1>(problem, first_row + threadIdx.x % Lanes * Width,
                            blockIdx.y * groups + threadIdx.x / Lanes, splits * groups);
  inbox.wait_until_open(leads, splits * band);
  T sum = band_sum<band_threads, Lanes>(sums);
  if (threadIdx.x >= band) return;
  inbox.send(blockIdx.y * band + threadIdx.x, sum);
  if (blockIdx.y != 0) return;

  const T* const split_sums = inbox.receive();
  sum = 0;
#pragma unroll
  for (unsigned split = 0; split < parts::most_cluster_blocks; ++split) {
    if (split < splits) sum += split_sums[split * band + threadIdx.x];
  }
  if (first_row + threadIdx.x < problem.rows) problem.y[first_row + threadIdx.x] = sum;
}

// For any shape and any card. A block is lanes x groups, and the last block of a band collects the
// sums of the others.
template <class T, int Width>
__global__ void __launch_bounds__(band_threads, 1)
    bands_in_grid(Problem<T> problem, parts::Mailboxes<T> split_sums) {
  __shared__ parts::Pack<T, Width> layers[band_threads];
  const unsigned lanes = blockDim.x, band = lanes * Width;
  const std::size_t first_row = std::size_t{blockIdx.x} * band;
  const std::size_t row = first_row + threadIdx.x * Width;
  const bool collects = blockIdx.y == gridDim.y - 1;
  const unsigned senders = collects && row < problem.rows ? blockIdx.y : 0;

  if (collects && threadIdx.x == 0 && threadIdx.y == 0) parts::prefetch(problem.y + first_row);
  if (threadIdx.y < senders) split_sums.expect(threadIdx.y * problem.rows + row);
  auto sums = sum_columns<Width, 1>(problem, row, blockIdx.y * blockDim.y + threadIdx.y,
                                    gridDim.y * blockDim.y);
  split_sums.template collect<Width == 1 ? 8 : 4>(sums, row, problem.rows, threadIdx.y, blockDim.y,
                                                  senders);

  // Shuffles leave a layer of sums for each warp, or for each group if that is wider. The layers
  // meet in shared memory.
  sums = parts::warp_sum_strided(sums, lanes);
  const unsigned thread = threadIdx.y * lanes + threadIdx.x;
  const unsigned layer_shift = __ffs(static_cast<int>(max(lanes, parts::warp_threads))) - 1;
  const unsigned layer = thread >> layer_shift;
  if (thread - (layer << layer_shift) < lanes) layers[layer * lanes + threadIdx.x] = sums;
  __syncthreads();
  for (unsigned i = thread; i < band && first_row + i < problem.rows; i += band_threads) {
    T sum = 0;
#pragma unroll
    for (unsigned k = 0; k < band_threads / parts::warp_threads; ++k) {
      if (k < band_threads >> layer_shift) sum += reinterpret_cast<T*>(layers)[k * band + i];
    }
    if (collects) {
      problem.y[first_row + i] = sum;
    } else {
      split_sums.put(blockIdx.y * problem.rows + first_row + i, sum);
    }
  }
}

}  // namespace gemv
