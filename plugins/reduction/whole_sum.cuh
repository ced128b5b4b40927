// The reference on a GPU, for whole numbers: integer additions, which are exact in any order.
#pragma once

#include <cstdint>

#include "gpuhost/plugin.hpp"

namespace reduction {

template <class T>
__global__ void add_whole_numbers(const T* x, const T* y, std::size_t n,
                                  unsigned long long* total) {
  int64_t sum = 0;
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < n;
       i += std::size_t{gridDim.x} * blockDim.x) {
    const int64_t factor = y == nullptr ? 1 : static_cast<int64_t>(y[i]);
    sum += static_cast<int64_t>(x[i]) * factor;
  }
  atomicAdd(total, static_cast<unsigned long long>(sum));
}

// Of x[i], or of x[i] * y[i] if there is a y. The terms must be small.
template <class T>
int64_t whole_sum(const gpuhost::Check& check, const T* x, const T* y, std::size_t n) {
  auto* const total = check.workspace<unsigned long long>(1);
  add_whole_numbers<<<4 * check.device().multiprocessors, 256, 0, check.stream()>>>(x, y, n, total);
  gpuhost::require(cudaGetLastError(), "the reference");
  int64_t sum = 0;
  gpuhost::require(cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost), "the reference");
  return sum;
}

}  // namespace reduction
