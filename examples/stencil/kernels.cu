// A square filter. The image has a border of `radius`, so that no tap falls outside it.
#include <cstddef>

__constant__ float weights[31 * 31];

template <int radius>
__global__ void plain(const float* image, float* filtered, int rows, int cols) {
  constexpr int taps = 2 * radius + 1;
  const std::size_t row = blockIdx.y * blockDim.y + threadIdx.y;
  const std::size_t col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows || col >= cols) return;
  double sum = 0;
  for (int i = 0; i < taps; ++i) {
    for (int j = 0; j < taps; ++j)
      sum += double{weights[i * taps + j]} * image[(row + i) * (cols + 2 * radius) + col + j];
  }
  filtered[row * cols + col] = static_cast<float>(sum);
}

template <int radius, int block_x, int block_y, int rows_each>
__global__ void __launch_bounds__(block_x* block_y)
    tiled(const float* __restrict__ image, float* __restrict__ filtered, int rows, int cols) {
  constexpr int taps = 2 * radius + 1;
  constexpr int width = block_x + 2 * radius, height = block_y * rows_each + 2 * radius;
  extern __shared__ float tile[];
  const std::size_t top = blockIdx.y * block_y * rows_each, left = blockIdx.x * block_x;
  for (unsigned i = threadIdx.y * block_x + threadIdx.x; i < width * height;
       i += block_x * block_y) {
    const std::size_t row = top + i / width, col = left + i % width;
    if (row < rows + 2 * radius && col < cols + 2 * radius)
      tile[i] = image[row * (cols + 2 * radius) + col];
  }
  __syncthreads();

  const unsigned first = threadIdx.y * rows_each;
  float sums[rows_each] = {};
#pragma unroll
  for (int r = 0; r < rows_each; ++r) {
#pragma unroll
    for (int tap = 0; tap < taps * taps; ++tap)
      sums[r] += weights[tap] * tile[(first + r + tap / taps) * width + threadIdx.x + tap % taps];
  }
#pragma unroll
  for (int r = 0; r < rows_each; ++r) {
    const std::size_t row = top + first + r, col = left + threadIdx.x;
    if (row < rows && col < cols) filtered[row * cols + col] = sums[r];
  }
}
