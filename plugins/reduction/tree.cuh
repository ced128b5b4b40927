// The textbook reduction: a 512-thread block halves its sums in shared memory. The variants differ
// in how they add the last 64, which is one warp's work.
#pragma once

#include <algorithm>

#include "../parts/sums.cuh"
#include "problem.hpp"

namespace reduction {

inline constexpr unsigned tree_threads = 512;

// Each of these is called by the whole block, and gives thread 0 the total of sums[0..63].

// Faulty: nothing tells the compiler that other threads write `sums` between the steps, so it loads
// all six operands first. Thread 0 adds sums[2] and sums[1] as they were, and never sees sums[3]:
// 1 + 9 + 4 = 14.
struct WarpUnsynced {
  template <class T>
  __device__ static T finish(T* sums, unsigned thread) {
    if (thread >= 32) return 0;
    sums[thread] += sums[thread + 32];
    sums[thread] += sums[thread + 16];
    sums[thread] += sums[thread + 8];
    sums[thread] += sums[thread + 4];
    sums[thread] += sums[thread + 2];
    sums[thread] += sums[thread + 1];
    return sums[thread];
  }
};

// Faulty: volatile keeps each load in its place, but nothing keeps a warp's threads in step. It is
// a data race that usually comes out right.
struct WarpVolatile {
  template <class T>
  __device__ static T finish(volatile T* sums, unsigned thread) {
    if (thread >= 32) return 0;
#pragma unroll
    for (unsigned half = 32; half > 0; half /= 2) sums[thread] = sums[thread] + sums[thread + half];
    return sums[thread];
  }
};

// Faulty: only one warp of sixteen reaches the block's barrier, which is undefined. Within a step,
// a thread also overwrites a sum that another has yet to read.
struct WarpDivergentBarrier {
  template <class T>
  __device__ static T finish(T* sums, unsigned thread) {
    if (thread >= 32) return 0;
#pragma unroll
    for (unsigned half = 32; half > 0; half /= 2) {
      sums[thread] += sums[thread + half];
      __syncthreads();
    }
    return sums[thread];
  }
};

// The plain repair: every thread reaches every barrier.
struct Syncthreads {
  template <class T>
  __device__ static T finish(T* sums, unsigned thread) {
#pragma unroll
    for (unsigned half = 32; half > 0; half /= 2) {
      if (thread < half) sums[thread] += sums[thread + half];
      __syncthreads();
    }
    return sums[thread];
  }
};

// The other warps leave, and the last one synchronizes with itself alone.
struct Syncwarp {
  template <class T>
  __device__ static T finish(T* sums, unsigned thread) {
    if (thread >= 32) return 0;
#pragma unroll
    for (unsigned half = 32; half > 0; half /= 2) {
      if (thread < half) sums[thread] += sums[thread + half];
      __syncwarp();
    }
    return sums[thread];
  }
};

// The last warp passes its sums between registers, which synchronizes as it goes.
struct Shuffle {
  template <class T>
  __device__ static T finish(T* sums, unsigned thread) {
    if (thread >= 32) return 0;
    return parts::warp_sum(sums[thread] + sums[thread + 32]);
  }
};

// Writes one sum for each block.
template <class LastWarp, class T>
__global__ void tree_sum(Problem<T> problem) {
  __shared__ T sums[tree_threads];
  const unsigned thread = threadIdx.x;
  const std::size_t step = std::size_t{gridDim.x} * tree_threads;
  T sum = 0;
  for (std::size_t i = std::size_t{blockIdx.x} * tree_threads + thread; i < problem.n; i += step) {
    sum += problem.y == nullptr ? problem.x[i] : problem.x[i] * problem.y[i];
  }
  sums[thread] = sum;
  __syncthreads();
#pragma unroll
  for (unsigned half = tree_threads / 2; half > 32; half /= 2) {
    if (thread < half) sums[thread] += sums[thread + half];
    __syncthreads();
  }
  sum = LastWarp::finish(sums, thread);
  if (thread == 0) problem.result[blockIdx.x] = sum;
}

// Enough blocks to fill the card, then one more launch to add their sums.
template <class LastWarp>
struct Tree {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    const gpuhost_device& device = setup.device();
    const std::size_t resident = device.multiprocessors * device.threads_per_multiprocessor;
    const unsigned blocks = gpuhost::blocks(std::min(problem.n, resident), tree_threads);
    T* const block_sums =
        blocks == 1 ? problem.result : gpuhost::Scratch<T>(setup, "block_sums", blocks).data();
    const Problem<T> first{problem.x, problem.y, problem.n, block_sums};
    const Problem<T> second{block_sums, nullptr, blocks, problem.result};
    return [=](gpuhost::Stream stream) {
      tree_sum<LastWarp><<<blocks, tree_threads, 0, stream>>>(first);
      if (blocks > 1) tree_sum<LastWarp><<<1, tree_threads, 0, stream>>>(second);
    };
  }
};

}  // namespace reduction
