// The kernels of the forum thread, and their repairs.
#pragma once

#include <algorithm>
#include <tuple>

#include "problem.hpp"

namespace gemv {

inline constexpr unsigned tile = 32;

__device__ inline std::size_t global_thread() {
  return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

// With the steps between rows and between columns, one kernel serves both layouts.
template <class T>
struct Strided : Problem<T> {
  std::size_t row_step, col_step;
  __device__ T at(std::size_t row, std::size_t col) const {
    return this->a[row * row_step + col * col_step];
  }
};

// One thread a row. A few thousand threads, each waiting for one load after another, leave most of
// the card idle.
template <class T>
__global__ void naive(Strided<T> problem) {
  const std::size_t row = global_thread();
  if (row >= problem.rows) return;
  T sum = 0;
  for (std::size_t col = 0; col < problem.cols; ++col) {
    sum += problem.at(row, col) * problem.x[col];
  }
  problem.y[row] = sum;
}

// Faulty: it indexes shared memory by global thread, as if the grid had one copy. Each block has
// its own, and fills only its own few elements of x, so the sums are wrong. Past 438 threads the
// index also leaves the arrays, and soon the block's shared memory, which is a fault.
template <class T>
__global__ void shared_global_index(Strided<T> problem) {
  __shared__ T x[438], sums[438];
  const std::size_t thread = global_thread();
  x[thread] = problem.x[thread];
  sums[thread] = 0;
  __syncthreads();
  if (thread >= problem.rows) return;
  for (std::size_t col = 0; col < problem.cols; ++col) {
    sums[thread] += problem.at(thread, col) * x[col];
  }
  problem.y[thread] = sums[thread];
}

// Faulty three times over. No barrier follows the use of a tile, so the first warp can overwrite it
// while another still reads. No guard stops the threads past the last row. And the columns after
// the last whole tile are left out.
template <class T>
__global__ void tiled_one_barrier(Strided<T> problem) {
  __shared__ T x[tile];
  const std::size_t row = global_thread();
  T sum = 0;
  for (std::size_t first = 0; first + tile <= problem.cols; first += tile) {
    for (unsigned i = threadIdx.x; i < tile; i += blockDim.x) x[i] = problem.x[first + i];
    __syncthreads();
    for (unsigned i = 0; i < tile; ++i) sum += problem.at(row, first + i) * x[i];
  }
  problem.y[row] = sum;
}

// The same with the second barrier, the guard and the tail.
template <class T>
__global__ void tiled(Strided<T> problem) {
  __shared__ T x[tile];
  const std::size_t row = global_thread();
  const std::size_t whole = problem.cols - problem.cols % tile;
  T sum = 0;
  for (std::size_t first = 0; first < whole; first += tile) {
    for (unsigned i = threadIdx.x; i < tile; i += blockDim.x) x[i] = problem.x[first + i];
    __syncthreads();
    if (row < problem.rows) {
      for (unsigned i = 0; i < tile; ++i) sum += problem.at(row, first + i) * x[i];
    }
    __syncthreads();
  }
  if (row >= problem.rows) return;
  for (std::size_t col = whole; col < problem.cols; ++col) {
    sum += problem.at(row, col) * problem.x[col];
  }
  problem.y[row] = sum;
}

// With one thread a row of a row-major matrix, a warp's loads are a row apart. So a warp copies a
// 32 x 32 tile along its rows, coalesced, and then each thread reads its own row of the copy. The
// 33rd column puts those reads in 32 different banks.
template <class T>
__global__ void padded_tile(Strided<T> problem) {
  __shared__ T a[tile][tile + 1], x[tile];
  const std::size_t first_row = std::size_t{blockIdx.x} * tile;
  T sum = 0;
  for (std::size_t first = 0; first < problem.cols; first += tile) {
    const std::size_t col = first + threadIdx.x;
    T column[tile];
#pragma unroll
    for (unsigned i = 0; i < tile; ++i) {
      const bool inside = first_row + i < problem.rows && col < problem.cols;
      column[i] = inside ? problem.at(first_row + i, col) : 0;
    }
    x[threadIdx.x] = col < problem.cols ? problem.x[col] : 0;
#pragma unroll
    for (unsigned i = 0; i < tile; ++i) a[i][threadIdx.x] = column[i];
    __syncthreads();
    for (unsigned i = 0; i < tile; ++i) sum += a[threadIdx.x][i] * x[i];
    __syncthreads();
  }
  if (first_row + threadIdx.x < problem.rows) problem.y[first_row + threadIdx.x] = sum;
}

template <class T>
using Kernel = void (*)(Strided<T>);

template <class T>
Launch launch_of(Kernel<T> kernel, Problem<T> problem, std::size_t threads, std::size_t block) {
  const dim3 grid(gpuhost::blocks(threads, block)), shape(static_cast<unsigned>(block));
  const Strided<T> strided{problem, problem.row_major ? problem.cols : 1,
                           problem.row_major ? 1 : problem.rows};
  return [=](gpuhost::Stream stream) { kernel<<<grid, shape, 0, stream>>>(strided); };
}

// Any kernel that takes one thread a row, in blocks of the parameter `block`.
template <Kernel<float> F32, Kernel<double> F64>
struct ThreadPerRow {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    const auto kernel = std::get<Kernel<T>>(std::tuple{F32, F64});
    return launch_of(kernel, problem, problem.rows, setup.size("block"));
  }
};

// A thread for each row and for each element of x. Every one reads x, which is padded to suit, so
// that the fault is the one in shared memory.
struct SharedGlobalIndex {
  static std::size_t threads(const gpuhost::Setup& setup) {
    const std::size_t block = setup.size("block");
    return gpuhost::blocks(std::max(setup.size("rows"), setup.size("cols")), block) * block;
  }

  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    return launch_of(shared_global_index<T>, problem, threads(setup), setup.size("block"));
  }
};

struct PaddedTile {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    if (!problem.row_major) setup.skip("padded_tile is for layout \"row\"");
    return launch_of(padded_tile<T>, problem, problem.rows, tile);
  }
};

}  // namespace gemv
