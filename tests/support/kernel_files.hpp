// Kernel files that the tests both compile with no GPU, and run on one.
#pragma once

#include <string>

#include "support/places.hpp"
#include "support/program.hpp"
#include "support/tensor_files.hpp"

namespace testing {

inline Surroundings own_cache(const TempDir& folder) {
  return {.environment = {"XDG_CACHE_HOME=" + (folder.path() / "cache").string()}};
}

// Up to its variants.
inline const std::string scale_problem = R"toml(name = "scale"
params = { n = 4096, a = 1.5 }
arguments = [
  { value = "a", type = "f32" },
  { input = "x", type = "f32", shape = ["n"] },
  { output = "y", type = "f32", shape = ["n"] },
  { value = "n", type = "i32" },
]
[reference]
source = "plain.cu"
kernel = "plain"
block = 128
grid = "ceil_div(n, 128)"
)toml";

// `variant` has the keys of [variants.v], less its source, which is `source`.
inline std::string write_scale(const TempDir& folder, const std::string& variant,
                               const std::string& source) {
  folder.write("plain.cu",
               R"(extern "C" __global__ void plain(float a, const float* x, float* y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i];
  })");
  folder.write("v.cu", source);
  return folder.write("scale.kernel.toml",
                      scale_problem + "[variants.v]\nsource = 'v.cu'\n" + variant);
}

// FAULT chooses how a configuration fails. Those that pass are slowed, but for 9.
inline std::string write_hazards(const TempDir& folder) {
  return write_scale(folder, R"toml(kernel = "scale"
block = "FAULT == 5 ? 2048 : 128"
grid = "ceil_div(n, 128)"
shared_bytes = "FAULT == 7 ? 1 << 20 : 0"
tune.FAULT = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
)toml",
                     R"(__global__ void scale(float a, const float* x, float* y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    static_assert(FAULT != 1, "not this one");
    const long long cycles = FAULT == 4 ? 9000000000 : FAULT == 9 ? 50000 : FAULT == 2 ? 0 : 100000;
    for (const long long start = clock64(); clock64() - start < cycles;) {}
  #if FAULT == 6
    __shared__ volatile float large[1 << 20];
    large[i] = a;
  #endif
    if (i < n) y[FAULT == 3 ? i + (1LL << 36) : i] = a * x[i] + (FAULT == 2);
  })");
}

// Each row's weighted sum is added to an in-out, in every way that a kernel file can describe.
inline std::string write_row_sums(const TempDir& folder) {
  folder.write("scales.npy", npy_file("<f4", "(4,)", bytes_of<float>({1, 2, 3, 4})));
  folder.write("headers/term.cuh", R"(#pragma once
    #include <cuda_fp16.h>
    #include <stdint.h>
    #include <cmath>
    __constant__ float scales[4];
    inline float term(const __half* x, const int32_t* order, int row, int cols, int col) {
      return std::fabs(scales[col % 4]) * __half2float(x[order[row] * cols + col]);
    })");
  folder.write("plain.cu",
               "\xef\xbb\xbf#include <term.cuh>\r\n"
               R"(
    __global__ void plain(const __half* x, const int* order, double* sums, int cols, double bias) {
      for (int col = 0; col < cols; ++col) sums[blockIdx.x] += term(x, order, blockIdx.x, cols, col);
      sums[blockIdx.x] += bias;
    })");
  folder.write("cub.cu", R"(#include <cub/block/block_reduce.cuh>
    #include "term.cuh"
    namespace mine {
    template <class T, int ITEMS>
    __global__ void sums(const __half* x, const int* order, float* sums, int cols, double bias) {
      using Reduce = cub::BlockReduce<T, BLOCK_DIM_X>;
      __shared__ typename Reduce::TempStorage storage;
      T own = 0;
    #pragma unroll ITEMS
      for (int col = threadIdx.x; col < cols; col += BLOCK_DIM_X) own += term(x, order, blockIdx.x, cols, col);
      const T total = Reduce(storage).Sum(own);
      if (threadIdx.x == 0 && total < INFINITY) sums[blockIdx.x] += total + bias * FROM_OPTIONS;
    }
    })");
  folder.write("cluster.cu", R"(#include <cooperative_groups.h>
    #include "term.cuh"
    __global__ void sums(float* sums, float* partial, const __half* x, const int* order, int cols, float bias) {
      extern __shared__ float terms[];
      const auto cluster = cooperative_groups::this_cluster();
      const int row = blockIdx.x / 2;
      terms[20000] = 0;
      for (int col = cluster.block_rank(); col < cols; col += 2) terms[20000] += term(x, order, row, cols, col);
      cluster.sync();
      partial[blockIdx.x] = cluster.map_shared_rank(terms, 1)[20000];
      if (cluster.block_rank() == 0) sums[row] += terms[20000] + partial[blockIdx.x] + bias;
      cluster.sync();
    })");
  return folder.write("sums.kernel.toml", R"toml(
params = { rows = 64, cols = "1Ki", bias = 0.25 }
include_dirs = ["headers"]
tolerance = { relative = 1e-4, absolute = 1e-3 }
arguments = [
  { input = "x", type = "f16", shape = ["rows", "cols"], fill = { normal = [0, 0.5] } },
  { input = "order", type = "i32", shape = "rows", fill = { integers = [0, "rows - 1"] } },
  { in_out = "sums", type = "f32", shape = "rows", fill = 1 },
  { value = "cols", type = "i32" },
  { value = "bias", type = "f64" },
]
constants = [{ input = "scales", type = "f32", file = "scales.npy" }]

[reference]
source = "plain.cu"
kernel = "plain"
type = "f64"
block = 1
grid = "rows"

[variants.cub]
source = "cub.cu"
kernel = "mine::sums<TOTAL, ITEMS>"
options = ["-DFROM_OPTIONS=1", "--use_fast_math"]
block = "BLOCK_DIM_X"
grid = "rows"
tune = { BLOCK_DIM_X = [128, 64], TOTAL = ["float", "double"], ITEMS = { from = 1, to = 2, step = 1 } }

[variants.cluster]
source = "cluster.cu"
kernel = "sums"
block = 1
grid = "2 * rows"
cluster = 2
shared_bytes = 81000
arguments = [
  "sums", { scratch = "partial", type = "f32", shape = "2 * rows" }, "x", "order", "cols",
  { value = "bias", type = "f32" },
]
)toml");
}

// Each block's results need another's work. ERROR is added to each product, in units of 2^-24.
inline std::string write_cooperative(const TempDir& folder) {
  folder.write("weights.safetensors",
               safetensors_file(R"({"fc.w":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}})",
                                bytes_of<float>({2, -3})));
  folder.write("mirror.cu", R"(#include <cooperative_groups.h>
    #include <cmath>
    __device__ void finish(int i, float x, const float* w, const unsigned* keys, const int* signs,
                           float* y, unsigned* even, float* limits) {
      y[i] = w[i % 2] * x;
      if (i % 2 == 0) even[i] = keys[i] * signs[i];
      limits[i] = signs[i] * INFINITY;
    }
    __global__ void plain(const float* x, const float* w, const unsigned* keys, const int* signs,
                          float* y, unsigned* even, float* limits, float* staged) {
      const int i = blockIdx.x * 128 + threadIdx.x;
      finish(i, x[1023 - i], w, keys, signs, y, even, limits);
    }
    template <int ERROR>
    __global__ void mirror(const float* x, const float* w, const unsigned* keys, const int* signs,
                           float* y, unsigned* even, float* limits, float* staged) {
      const int i = blockIdx.x * 128 + threadIdx.x;
      staged[i] = x[i] * (1 + ERROR * 0x1p-24f);
      cooperative_groups::this_grid().sync();
      finish(i, staged[1023 - i], w, keys, signs, y, even, limits);
    })");
  return folder.write("mirror.kernel.toml", R"toml(
tolerance = { multiple = 10000 }
arguments = [
  { input = "x", type = "f32", shape = 1024, any_value = true },
  { input = "w", type = "f32", file = "weights.safetensors", tensor = "fc.w" },
  { input = "keys", type = "u32", shape = 1024, fill = "bits" },
  { input = "signs", type = "i32", shape = 1024, fill = { nonzero = [-1, 1] }, fixed = true },
  { output = "y", type = "f32", shape = 1024 },
  { output = "even", type = "u32", shape = 1024, sparse = true },
  { output = "limits", type = "f32", shape = 1024, non_finite = true },
  { scratch = "staged", type = "f32", shape = 1024 },
]
reference = { source = "mirror.cu", kernel = "plain", block = 128, grid = 8 }

[variants.v]
source = "mirror.cu"
kernel = "mirror<ERROR>"
block = 128
grid = 8
cooperative = true
tune.ERROR = [0, 1000, 100000]
)toml");
}

// Each row less its mean, times a constant. The variant has three stages from two sources, of which
// the last two share a __device__ variable. With SKIPPED, its first stage leaves out a column.
inline std::string write_stages(const TempDir& folder) {
  folder.write("row_sums.cu", R"(template <int BLOCK>
    __global__ void row_sums(const float* x, float* sums, int rows, int cols) {
      const int row = blockIdx.x * BLOCK + threadIdx.x;
      if (row >= rows) return;
      sums[row] = 0;
      for (int col = SKIPPED; col < cols; ++col) sums[row] += x[row * cols + col];
    })");
  folder.write("centre.cu", R"(__constant__ float gain[1];
    __device__ float share;
    __global__ void divide(int cols) { share = 1.0f / cols; }
    __global__ void centre(const float* x, const float* sums, float* y, int cols) {
      for (int i = blockIdx.x * cols + threadIdx.x; i < (blockIdx.x + 1) * cols; i += BLOCK)
        y[i] = gain[0] * (x[i] - sums[blockIdx.x] * share);
    })");
  folder.write("by_means.cu", R"(__constant__ float gain[1];
    __global__ void add(const float* x, double* means, int cols) {
      for (int col = 0; col < cols; ++col) means[blockIdx.x] += x[blockIdx.x * cols + col] / double(cols);
    }
    __global__ void subtract(const float* x, const double* means, float* y) {
      y[blockIdx.y * gridDim.x + blockIdx.x] = gain[0] * (x[blockIdx.y * gridDim.x + blockIdx.x] - means[blockIdx.y]);
    })");
  return folder.write("centre.kernel.toml", R"toml(
params = { rows = 100, cols = 50 }
tolerance = { absolute = 1e-5 }
arguments = [
  { input = "x", type = "f32", shape = ["rows", "cols"] },
  { output = "y", type = "f32", shape = ["rows", "cols"] },
  { value = "rows", type = "i32" },
  { value = "cols", type = "i32" },
]
constants = [{ input = "gain", type = "f32", shape = 1, fill = 3 }]

[reference]
source = "by_means.cu"
block = 1
stages = [
  { kernel = "add", grid = "rows", arguments = ["x", { scratch = "means", type = "f64", shape = "rows" }, "cols"] },
  { kernel = "subtract", grid = ["cols", "rows"], arguments = ["x", "means", "y"] },
]

[variants.v]
source = "centre.cu"
block = "BLOCK"
tune = { BLOCK = [32, 64], SKIPPED = [0, 1], UNUSED = [0, 1] }

[[variants.v.stages]]
source = "row_sums.cu"
kernel = "row_sums<BLOCK>"
grid = "ceil_div(rows, BLOCK)"
arguments = ["x", { scratch = "sums", type = "f32", shape = "rows" }, "rows", "cols"]

[[variants.v.stages]]
kernel = "divide"
block = 1
grid = 1
arguments = ["cols"]

[[variants.v.stages]]
kernel = "centre"
grid = "rows"
arguments = ["x", "sums", "y", "cols"]
)toml");
}

// A copy through shared memory, in tiles that a tensor map describes. It undoes the swizzle itself.
inline std::string write_tiles(const TempDir& folder) {
  folder.write("tiles.cu", R"(#include <cuda.h>
    __global__ void plain(const float* x, float* y) {
      y[blockIdx.x * 96 + threadIdx.x] = x[blockIdx.x * 96 + threadIdx.x];
    }
    #if __CUDA_ARCH__ >= 900 && defined(ROWS)
    __global__ void tiles(const __grid_constant__ CUtensorMap map, float* y) {
      __shared__ alignas(1024) float tile[ROWS][32];
      __shared__ uint64_t arrived;
      const uint32_t to = __cvta_generic_to_shared(tile), barrier = __cvta_generic_to_shared(&arrived);
      const int col = blockIdx.x * 32, row = blockIdx.y * ROWS;
      if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "n"(ROWS * 128));
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, %3}], [%4];"
                     ::"r"(to), "l"(&map), "r"(col), "r"(row), "r"(barrier) : "memory");
      }
      __syncthreads();
      int done = 0;
      for (const long long start = clock64(); !done && clock64() - start < 1000000000;) {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"
                     : "=r"(done) : "r"(barrier) : "memory");
      }
      for (int r = 0; r < ROWS; ++r)
        y[(row + r) * 96 + col + threadIdx.x] = tile[r][threadIdx.x ^ (SWIZZLE ? r % 8 * 4 : 0)];
    }
    #endif)");
  return folder.write("tiles.kernel.toml", R"toml(
arguments = [{ input = "x", type = "f32", shape = [64, 96] }, { output = "y", type = "f32", shape = [64, 96] }]
reference = { source = "tiles.cu", kernel = "plain", block = 96, grid = 64 }

[variants.v]
source = "tiles.cu"
kernel = "tiles"
block = 32
grid = [3, "64 / ROWS"]
arguments = [{ tensor_map = "x", box = ["ROWS", 32], swizzle = "SWIZZLE" }, "y"]
tune = { ROWS = [8, 16], SWIZZLE = [0, 128] }
)toml");
}

}  // namespace testing
