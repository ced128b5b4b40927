// The reduction in one launch, with eight 16-byte loads in flight for each thread.
//
// A large input is bound by DRAM. A small one is bound by the steps that follow the loads, so there
// is a kernel for each way in which blocks can meet: not at all, in a cluster, or through L2.
//
// The 1 in __launch_bounds__ lets the compiler spend registers. Without it, it adds between the
// loads to save a few, and each addition waits for DRAM.
#pragma once

#include <algorithm>
#include <type_traits>

#include "../parts/cluster.cuh"
#include "../parts/long_accumulator.cuh"
#include "../parts/mailbox.cuh"
#include "../parts/pack.cuh"
#include "../parts/sums.cuh"
#include "problem.hpp"

namespace reduction {

inline constexpr unsigned tuned_threads = 256;
inline constexpr unsigned tuned_warps = tuned_threads / parts::warp_threads;

// A tile is what a block loads at once: 32 KiB, of x alone or of x and y.
template <bool Dot>
inline constexpr int loads = Dot ? 4 : 8;
template <class T, bool Dot>
inline constexpr unsigned tile = tuned_threads * loads<Dot> * parts::full_width<T>;

// This thread's share of the tile that starts at element `start`.
template <bool Dot, class T>
__device__ T tile_sum(const Problem<T>& problem, std::size_t start) {
  constexpr int width = parts::full_width<T>;
  constexpr int step = tuned_threads * width;
  const unsigned count = parts::at_most(problem.n - start, tile<T, Dot>);
  const unsigned own = threadIdx.x * width;
  const int left = static_cast<int>(count - own);
  const T* const own_x = parts::in_register(problem.x + start + own);
  const T* const own_y = Dot ? parts::in_register(problem.y + start + own) : nullptr;
  parts::Pack<T> x[loads<Dot>] = {}, y[loads<Dot>] = {};
#pragma unroll
  for (int load = 0; load < loads<Dot>; ++load) {
    if (load * step + width <= left) {
      x[load] = parts::load_once<width>(own_x + load * step);
      if (Dot) y[load] = parts::load_once<width>(own_y + load * step);
    }
  }
  T last_x = 0, last_y = 1;  // an element after the last whole pack
  if (threadIdx.x < count % width) {
    last_x = problem.x[start + count - 1 - threadIdx.x];
    if (Dot) last_y = problem.y[start + count - 1 - threadIdx.x];
  }
  T sums[width] = {};
#pragma unroll
  for (int load = 0; load < loads<Dot>; ++load) {
    for (int i = 0; i < width; ++i) sums[i] += Dot ? x[load].at[i] * y[load].at[i] : x[load].at[i];
  }
  return parts::pairwise_sum<width>(sums) + last_x * last_y;
}

// Gives the first warp the total of the block.
template <class T>
__device__ T block_sum(T value) {
  __shared__ __align__(16) T warp_sums[tuned_warps];
  value = parts::warp_sum(value);
  if (threadIdx.x % parts::warp_threads == 0) warp_sums[threadIdx.x / parts::warp_threads] = value;
  __syncthreads();
  return threadIdx.x < parts::warp_threads ? parts::pairwise_sum<tuned_warps>(warp_sums) : 0;
}

template <class T, bool Dot>
__global__ void __launch_bounds__(tuned_threads, 1) sum_in_block(Problem<T> problem) {
  const T sum = block_sum(tile_sum<Dot>(problem, 0));
  if (threadIdx.x == 0) *problem.result = sum;
}

// Each warp sends its sum to the first warp of the cluster.
template <class T, bool Dot>
__global__ void __launch_bounds__(tuned_threads, 1)
    sum_in_cluster(Problem<T> problem, unsigned blocks) {
  constexpr unsigned most_warps = parts::most_cluster_blocks * tuned_warps;
  __shared__ parts::ClusterInbox<T, most_warps> inbox;
  const unsigned thread = blockIdx.x * tuned_threads + threadIdx.x;
  inbox.open(thread == 0);
  T sum = parts::warp_sum(tile_sum<Dot>(problem, blockIdx.x * tile<T, Dot>));
  inbox.wait_until_open(thread == 0, blocks * tuned_warps);
  if (thread % parts::warp_threads == 0) inbox.send(thread / parts::warp_threads, sum);
  if (thread >= parts::warp_threads) return;

  const T* const warp_sums = inbox.receive();
  sum = 0;
#pragma unroll
  for (unsigned first = 0; first < most_warps; first += parts::warp_threads) {
    if (first + thread < blocks * tuned_warps) sum += warp_sums[first + thread];
  }
  sum = parts::warp_sum(sum);
  if (thread == 0) *problem.result = sum;
}

template <bool Dot, class T>
__device__ T sum_of_tiles(const Problem<T>& problem, unsigned blocks) {
  T sum = 0;
  for (std::size_t start = blockIdx.x * tile<T, Dot>; start < problem.n;
       start += blocks * tile<T, Dot>) {
    sum += tile_sum<Dot>(problem, start);
  }
  return sum;
}

// Whichever block ends last has the total, with no wait for another.
template <bool Dot>
__global__ void __launch_bounds__(tuned_threads, 1)
    sum_in_accumulator(Problem<float> problem, unsigned blocks, parts::LongAccumulator total) {
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    total.expect();
    parts::prefetch(problem.result);
  }
  const float sum = block_sum(sum_of_tiles<Dot>(problem, blocks));
  if (threadIdx.x < parts::LongAccumulator::lanes) total.add(sum, problem.result);
}

// For the other types: the last block collects the sums of the others.
template <class T, bool Dot>
__global__ void __launch_bounds__(tuned_threads, 1)
    sum_in_grid(Problem<T> problem, unsigned blocks, parts::Mailboxes<T> block_sums) {
  const unsigned senders = blockIdx.x == blocks - 1 ? blockIdx.x : 0;
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < senders; i += tuned_threads) block_sums.expect(i);
  parts::Pack<T, 1> own{sum_of_tiles<Dot>(problem, blocks)};
  block_sums.template collect<2>(own, 0, 1, threadIdx.x, tuned_threads, senders);
  const T sum = block_sum(own.at[0]);
  if (threadIdx.x != 0) return;
  if (blockIdx.x == blocks - 1) {
    *problem.result = sum;
  } else {
    block_sums.put(blockIdx.x, sum);
  }
}

struct Tuned {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    return problem.y == nullptr ? prepare<false>(setup, problem) : prepare<true>(setup, problem);
  }

  template <bool Dot, class T>
  static Launch prepare(gpuhost::Setup& setup, Problem<T> problem) {
    const unsigned tiles = gpuhost::blocks(problem.n, tile<T, Dot>);
    if (tiles == 1) {
      return [=](gpuhost::Stream stream) {
        sum_in_block<T, Dot><<<1, tuned_threads, 0, stream>>>(problem);
      };
    }
    if (tiles <= parts::most_cluster_blocks && parts::runs_in_clusters(sum_in_cluster<T, Dot>)) {
      return [=](gpuhost::Stream stream) {
        parts::launch(sum_in_cluster<T, Dot>, tiles, tiles, tuned_threads, stream, problem, tiles);
      };
    }
    // Two blocks for each multiprocessor saturate DRAM, and start soonest. Over a long run, twice
    // as many leave fewer gaps between their tiles.
    const unsigned multiprocessors = setup.device().multiprocessors;
    const unsigned blocks =
        std::min(tiles, multiprocessors * (tiles < 12 * multiprocessors ? 2 : 4));
    if constexpr (std::is_same_v<T, float>) {
      const unsigned terms = std::min(blocks, parts::LongAccumulator::most_terms);
      const parts::LongAccumulator total(setup, terms);
      return [=](gpuhost::Stream stream) {
        sum_in_accumulator<Dot><<<terms, tuned_threads, 0, stream>>>(problem, terms, total);
      };
    } else {
      const parts::Mailboxes<T> block_sums(setup, blocks);
      return [=](gpuhost::Stream stream) {
        sum_in_grid<T, Dot><<<blocks, tuned_threads, 0, stream>>>(problem, blocks, block_sums);
      };
    }
  }
};

}  // namespace reduction
