// The kernels of @NAME@.kernel.toml.
#include <cstdint>

__global__ void plain(float a, const float* x, float* y, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < n) y[i] = static_cast<float>(static_cast<double>(a) * x[i] + y[i]);
}

template <int threads, int items>
__global__ void unrolled(float a, const float* __restrict__ x, float* __restrict__ y, int64_t n) {
  const int64_t first = blockIdx.x * int64_t{threads} * items + threadIdx.x;
#pragma unroll
  for (int64_t item = 0; item < items; ++item) {
    const int64_t i = first + item * threads;
    if (i < n) y[i] = a * x[i] + y[i];
  }
}
