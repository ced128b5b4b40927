#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <gpuhost/plugin.hpp>

using namespace nvcuda::wmma;

// One warp for each 16 x 16 tile of c = a b.
__global__ void tiles(const half* a, const half* b, float* c, size_t n) {
  const size_t top = 16 * blockIdx.y, left = 16 * blockIdx.x;
  fragment<matrix_a, 16, 16, 16, half, row_major> from_a;
  fragment<matrix_b, 16, 16, 16, half, row_major> from_b;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  for (size_t k = 0; k < n; k += 16) {
    load_matrix_sync(from_a, a + top * n + k, n);
    load_matrix_sync(from_b, b + k * n + left, n);
    mma_sync(sums, from_a, from_b, sums);
  }
  store_matrix_sync(c + top * n + left, sums, n, mem_row_major);
}

struct Matmul {
  int n;
  gpuhost::Input<half> a, b;
  gpuhost::Output<float> c;

  explicit Matmul(gpuhost::Setup& s)
      : n(int(s.size("n"))), a(s, "a", {n, n}), b(s, "b", {n, n}), c(s, "c", {n, n}) {
    if (n % 16 != 0) s.skip("n must be a multiple of 16");
    s.flops<half>(2 * c.size() * n);
  }
  void launch(cudaStream_t stream) {
    tiles<<<dim3(n / 16, n / 16), 32, 0, stream>>>(a.data(), b.data(), c.data(), n);
  }
  void verify(gpuhost::Check& check) {
    check.against(c, [&](float* expected) {
      static cublasHandle_t blas = nullptr;
      if (blas == nullptr) gpuhost::require(cublasCreate(&blas));
      gpuhost::require(cublasSetStream(blas, check.stream()));
      const float one = 1, zero = 0;
      gpuhost::require(cublasSgemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b.data(),
                                     CUDA_R_16F, n, a.data(), CUDA_R_16F, n, &zero, expected,
                                     CUDA_R_32F, n));
    });
  }
};

GPUHOST_PLUGIN("matmul", "The product of two square matrices") {
  plugin.size("n", 4096, "rows and columns", 1, 1 << 16);
  plugin.gpu("tiles", "one warp a tile", &Matmul::launch);
}
