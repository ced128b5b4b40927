// cuBLAS's gemv; or for 16-bit types, which that lacks, its gemm with one column, as PyTorch calls
// it. The library is opened at run time, so the other variants work without it.
#pragma once

#include <cublas_v2.h>

#include <climits>
#include <string>

#include "../parts/library.cuh"
#include "problem.hpp"

namespace gemv {

class CublasLibrary {
 public:
  // Loading it and making a handle take far longer than a case, so they last until the process,
  // which serves one device, ends.
  static const CublasLibrary& instance() {
    static const CublasLibrary opened;
    return opened;
  }

  void use(cudaStream_t stream) const {
    require(cublasSetStream_v2(handle_, stream), "cublasSetStream");
  }

  // To cuBLAS, a row-major matrix is the transpose of a column-major one.
  template <class T>
  void multiply(const Problem<T>& problem) const {
    const auto along = static_cast<int>(problem.row_major ? problem.cols : problem.rows);
    const auto across = static_cast<int>(problem.row_major ? problem.rows : problem.cols);
    const cublasOperation_t operation = problem.row_major ? CUBLAS_OP_T : CUBLAS_OP_N;
    const Accumulator<T> one = 1, zero = 0;
    if constexpr (sizeof(T) == 2) {
      const cudaDataType type = std::is_same_v<T, bf16> ? CUDA_R_16BF : CUDA_R_16F;
      const auto rows = static_cast<int>(problem.rows), cols = static_cast<int>(problem.cols);
      require(gemm_(handle_, operation, CUBLAS_OP_N, rows, 1, cols, &one, problem.a, type, along,
                    problem.x, type, cols, &zero, problem.y, type, rows, CUBLAS_COMPUTE_32F,
                    CUBLAS_GEMM_DEFAULT),
              "cublasGemmEx");
    } else {
      require(gemv_for(one)(handle_, operation, along, across, &one, problem.a, along, problem.x, 1,
                            &zero, problem.y, 1),
              "cuBLAS's gemv");
    }
  }

 private:
  // By default, partial sums may be added in 16 bits.
  CublasLibrary() {
    require(cublasCreate_v2(&handle_), "cublasCreate");
    require(cublasSetMathMode(handle_, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
            "cublasSetMathMode");
  }

  void require(cublasStatus_t status, const char* what) const {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    throw gpuhost::Failure(GPUHOST_ERROR,
                           std::string(what) + " failed: " + cublasGetStatusString(status));
  }

  auto gemv_for(float) const { return cublasSgemv_v2; }
  auto gemv_for(double) const { return cublasDgemv_v2; }

  parts::Library library{"cuBLAS", "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)};
  PARTS_IMPORT(cublasCreate_v2);
  PARTS_IMPORT(cublasSetStream_v2);
  PARTS_IMPORT(cublasGetStatusString);
  PARTS_IMPORT(cublasSgemv_v2);
  PARTS_IMPORT(cublasDgemv_v2);
  PARTS_IMPORT(cublasSetMathMode);
  // In C++ its name is overloaded.
  using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, const void*,
                              cudaDataType, int, const void*, void*, cudaDataType, int,
                              cublasComputeType_t, cublasGemmAlgo_t);
  Gemm* gemm_ = library.find<Gemm>("cublasGemmEx");
  cublasHandle_t handle_ = nullptr;
};

struct Cublas {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    if (problem.rows > INT_MAX || problem.cols > INT_MAX) {
      setup.skip("cuBLAS's gemv takes at most 2^31 - 1 rows and columns");
    }
    const CublasLibrary& library = CublasLibrary::instance();
    library.use(setup.stream());
    return [&library, problem](gpuhost::Stream) { library.multiply(problem); };
  }
};

}  // namespace gemv
