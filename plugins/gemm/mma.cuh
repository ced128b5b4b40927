// A tensor-core product of any shape. A block makes 128 × 128 elements of c, and each of its four
// warps a quarter of those, in registers. The rows of a and b pass through shared memory in slices
// of 128 bytes: while one slice is multiplied, the next two are on their way.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "../parts/cpu_loops.hpp"
#include "problem.hpp"
#include "tensor_core.cuh"

namespace gemm::mma {

constexpr int tile = 128, warp_tile = 64, threads = 128, stages = 3;
constexpr int chunks = 8;                  // of 16 bytes, in a row of a slice
constexpr int fragments = warp_tile / 16;  // of a warp, in each direction

// Each row has its chunks in another order, so that the same chunk of eight rows lies in all 32
// banks.
struct Slice {
  uint4 stored[tile][chunks];
  __device__ uint4* at(unsigned row, unsigned chunk) { return &stored[row][chunk ^ row % chunks]; }
};

struct Stage {
  Slice a, b;
};

// Starts to copy a slice, with zeros for what lies outside the matrix. Rows that are not `aligned`
// to 16 bytes must go through registers, an element at a time.
template <bool aligned, class In>
__device__ void fetch(Slice& slice, const In* matrix, std::size_t rows, std::size_t k,
                      std::size_t top, std::size_t number) {
  constexpr unsigned width = 16 / sizeof(In);
  const unsigned chunk = threadIdx.x % chunks;
  const std::size_t col = (number * chunks + chunk) * width;
#pragma unroll
  for (unsigned pass = 0; pass < tile * chunks / threads; ++pass) {
    const unsigned row = pass * (threads / chunks) + threadIdx.x / chunks;
    const bool inside = top + row < rows && col < k;
    const In* from = matrix + (top + row) * k + col;
    if (!inside) {
      *slice.at(row, chunk) = {};
    } else if constexpr (aligned) {
      __pipeline_memcpy_async(slice.at(row, chunk), from, 16);
    } else {
      auto* to = reinterpret_cast<In*>(slice.at(row, chunk));
      for (unsigned i = 0; i < width; ++i) to[i] = col + i < k ? from[i] : In{};
    }
  }
}

// Blocks that run together take tiles in a band of 16 rows of them, and so share their inputs in
// L2.
__device__ inline ulonglong2 tile_corner(std::size_t m, std::size_t n) {
  constexpr unsigned band = 16;
  const auto down = static_cast<unsigned>((m + tile - 1) / tile);
  const std::size_t in_band = (n + tile - 1) / tile * band;
  const auto first = static_cast<unsigned>(blockIdx.x / in_band * band);
  const auto index = static_cast<unsigned>(blockIdx.x % in_band), height = min(band, down - first);
  return {std::size_t{first + index % height} * tile, std::size_t{index / height} * tile};
}

template <class T>
using Sums = typename Problem<T>::Accumulator[fragments][2 * fragments][4];

template <class T>
__device__ void multiply_slices(Sums<T>& sums, Stage& stage, unsigned warp_top,
                                unsigned warp_left) {
  const unsigned lane = threadIdx.x % 32;
#pragma unroll(std::is_same_v<T, float> ? 1 : chunks / 2)
  for (unsigned step = 0; step < chunks / 2; ++step) {
    const unsigned chunk = 2 * step + lane / 16;
    Fragment a[fragments], b[fragments];
#pragma unroll
    for (int i = 0; i < fragments; ++i) {
      a[i] = load_fragment(stage.a.at(warp_top + 16 * i + lane % 16, chunk));
      b[i] = load_fragment(stage.b.at(warp_left + 16 * i + lane % 16, chunk));
    }
#pragma unroll
    for (int i = 0; i < fragments; ++i) {
#pragma unroll
      for (int j = 0; j < 2 * fragments; ++j) multiply_add<T>(sums[i][j], a[i], b[j / 2], j % 2);
    }
  }
}

template <class T>
__device__ void store(const Sums<T>& sums, const Problem<T>& problem, std::size_t top,
                      std::size_t left) {
  const unsigned lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < fragments * 2 * fragments * 4; ++i) {
    const int down = i / 4 / (2 * fragments), across = i / 4 % (2 * fragments), own = i % 4;
    const std::size_t row = top + 16 * down + 8 * (own / 2) + lane / 4;
    const std::size_t col = left + 8 * across + 2 * (lane % 4) + own % 2;
    if (row < problem.m && col < problem.n) {
      problem.c[row * problem.n + col] = typename Problem<T>::Out(sums[down][across][own]);
    }
  }
}

template <class T, bool aligned>
__global__ void __launch_bounds__(threads, 2) product([[maybe_unused]] Problem<T> problem) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  extern __shared__ Stage ring[];
  const ulonglong2 corner = tile_corner(problem.m, problem.n);
  const unsigned warp_top = threadIdx.x / 64 * warp_tile,
                 warp_left = threadIdx.x / 32 % 2 * warp_tile;
  const std::size_t slices = (problem.k * sizeof *problem.a + 16 * chunks - 1) / (16 * chunks);
  const auto fetch_both = [&](std::size_t number, Stage& stage) {
    if (number < slices) {
      fetch<aligned>(stage.a, problem.a, problem.m, problem.k, corner.x, number);
      fetch<aligned>(stage.b, problem.b, problem.n, problem.k, corner.y, number);
    }
    __pipeline_commit();
  };

  Sums<T> sums = {};
  for (unsigned number = 0; number < stages - 1; ++number) fetch_both(number, ring[number]);
  unsigned current = 0;
  for (std::size_t number = 0; number < slices; ++number, current = (current + 1) % stages) {
    __pipeline_wait_prior(stages - 2);
    __syncthreads();  // this slice is in, and every warp is done with the last
    fetch_both(number + stages - 1, ring[(current + stages - 1) % stages]);
    multiply_slices<T>(sums, ring[current], warp_top, warp_left);
  }
  store(sums, problem, corner.x + warp_top, corner.y + warp_left);
#endif
}

struct Variant {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    if constexpr (std::is_same_v<T, e4m3>) {
      setup.skip("this kernel has no e4m3 form");
    } else {
      const auto kernel =
          problem.k * sizeof *problem.a % 16 == 0 ? product<T, true> : product<T, false>;
      cudaFuncAttributes built{};
      gpuhost::require(cudaFuncGetAttributes(&built, kernel));
      if (built.ptxVersion < 80)
        setup.skip("it needs compute capability 8.0, and a build for that");
      constexpr int shared_bytes = stages * sizeof(Stage);
      gpuhost::require(
          cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
      const unsigned tiles =
          gpuhost::blocks(parts::divide_up(problem.m, tile) * parts::divide_up(problem.n, tile), 1);
      return [=](gpuhost::Stream stream) {
        kernel<<<tiles, threads, shared_bytes, stream>>>(problem);
      };
    }
  }
};

}  // namespace gemm::mma
