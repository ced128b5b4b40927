// The reduction in one launch: 16-byte loads, several in flight for each thread, shuffles, and a
// last block that collects the sums of the others.
#pragma once

#include <algorithm>

#include "../parts/mailbox.cuh"
#include "../parts/pack.cuh"
#include "../parts/shuffles.cuh"
#include "problem.hpp"

namespace reduction {

// Gives thread 0 the total of the block.
template <class T>
__device__ T block_sum(T value) {
  __shared__ T warp_sums[parts::warp_threads];
  value = parts::warp_sum(value);
  if (threadIdx.x % parts::warp_threads == 0) warp_sums[threadIdx.x / parts::warp_threads] = value;
  __syncthreads();
  if (threadIdx.x >= parts::warp_threads) return 0;
  return parts::warp_sum(threadIdx.x < blockDim.x / parts::warp_threads ? warp_sums[threadIdx.x]
                                                                        : 0);
}

template <class T, bool Dot, int Loads>
__global__ void tuned_sum(Problem<T> problem, parts::Mailboxes<T> block_sums) {
  constexpr int width = parts::full_width<T>;
  const std::size_t packs = problem.n / width;
  const bool collects = blockIdx.x == gridDim.x - 1;
  if (collects && threadIdx.x < blockIdx.x) block_sums.expect(threadIdx.x);

  T tail_x = 0, tail_y = 1;
  if (const std::size_t i = packs * width + threadIdx.x; collects && i < problem.n) {
    tail_x = problem.x[i];
    if (Dot) tail_y = problem.y[i];
  }

  T sums[width] = {};
  const unsigned tile = blockDim.x * Loads;
  for (std::size_t first = std::size_t{blockIdx.x} * tile + threadIdx.x; first < packs;
       first += gridDim.x * tile) {
    parts::Pack<T> x[Loads] = {}, y[Loads] = {};
#pragma unroll
    for (int load = 0; load < Loads; ++load) {
      if (const std::size_t pack = first + load * blockDim.x; pack < packs) {
        x[load] = parts::load_once<width>(problem.x + pack * width);
        if (Dot) y[load] = parts::load_once<width>(problem.y + pack * width);
      }
    }
#pragma unroll
    for (int load = 0; load < Loads; ++load) {
      for (int i = 0; i < width; ++i)
        sums[i] += Dot ? x[load].at[i] * y[load].at[i] : x[load].at[i];
    }
  }

  T sum = tail_x * tail_y;
  for (const T part : sums) sum += part;
  if (collects) {
    for (unsigned block = threadIdx.x; block < blockIdx.x; block += blockDim.x) {
      sum += block_sums.take(block).at[0];
    }
  }
  sum = block_sum(sum);
  if (threadIdx.x != 0) return;
  if (collects) {
    *problem.result = sum;
  } else {
    block_sums.put(blockIdx.x, sum);
  }
}

struct Tuned {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    const unsigned threads = 512;
    const std::size_t most = setup.device().multiprocessors * 4;
    const std::size_t tile = threads * 4 * parts::full_width<T>;
    const unsigned blocks = gpuhost::blocks(std::min(problem.n, most * tile), tile);
    const parts::Mailboxes<T> block_sums(setup, blocks);
    const auto kernel = problem.y == nullptr ? tuned_sum<T, false, 4> : tuned_sum<T, true, 4>;
    return [=](gpuhost::Stream stream) {
      kernel<<<blocks, threads, 0, stream>>>(problem, block_sums);
    };
  }
};

}  // namespace reduction
