#include <gpuhost/plugin.hpp>

constexpr unsigned tile = 32;

// Reads along rows, so it must write down columns: each store touches a sector of its own.
__global__ void naive(const float* in, float* out, size_t rows, size_t cols) {
  const size_t row = blockIdx.y * tile + threadIdx.y, col = blockIdx.x * tile + threadIdx.x;
  if (row < rows && col < cols) out[col * rows + row] = in[row * cols + col];
}

// Turns a tile in shared memory, so that reads and writes both run along rows.
__global__ void tiled(const float* in, float* out, size_t rows, size_t cols) {
  __shared__ float staged[tile][tile + 1];
  const size_t top = blockIdx.y * tile, left = blockIdx.x * tile;
  const unsigned x = threadIdx.x, y = threadIdx.y;
  if (top + y < rows && left + x < cols) staged[y][x] = in[(top + y) * cols + left + x];
  __syncthreads();
  if (left + y < cols && top + x < rows) out[(left + y) * rows + top + x] = staged[x][y];
}

struct Transpose {
  using Kernel = void (*)(const float*, float*, size_t, size_t);
  Kernel kernel;
  size_t rows, cols;
  gpuhost::Input<float> in;
  gpuhost::Output<float> out;

  Transpose(gpuhost::Setup& s, Kernel chosen)
      : kernel(chosen),
        rows(s.size("rows")),
        cols(s.size("cols")),
        in(s, "in", rows * cols),
        out(s, "out", in.size()) {
    s.bytes(in.bytes() + out.bytes());
  }

  void launch(cudaStream_t stream) {
    const dim3 grid(gpuhost::blocks(cols, tile), gpuhost::blocks(rows, tile));
    kernel<<<grid, dim3(tile, tile), 0, stream>>>(in.data(), out.data(), rows, cols);
  }

  void verify(gpuhost::Check& check) {
    const auto a = in.host();
    check.each(out, [&](size_t i) { return a[i % rows * cols + i / rows]; }, gpuhost::exact());
  }
};

GPUHOST_PLUGIN("transpose", "Transposes a row-major matrix") {
  plugin.size("rows", 4096, "rows of the input", 1, 1 << 20);
  plugin.size("cols", 4096, "columns of the input", 1, 1 << 20);
  plugin.gpu("naive", "one thread an element", gpuhost::make<Transpose>(naive));
  plugin.gpu("tiled", "through shared memory", gpuhost::make<Transpose>(tiled));
}
