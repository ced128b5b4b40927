// cuBLAS's product, through cuBLASLt, which alone of its interfaces takes every type.
#pragma once

#include <cublasLt.h>

#include <memory>
#include <string>

#include "../parts/library.cuh"
#include "problem.hpp"

namespace gemm {

struct CublasLt {
  // Loading it and making a handle take far longer than a case, so they last until the process
  // ends.
  static const CublasLt& instance() {
    static const CublasLt opened;
    return opened;
  }

  CublasLt() { require(cublasLtCreate(&handle)); }

  void require(cublasStatus_t status) const {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    throw gpuhost::Failure(GPUHOST_ERROR,
                           std::string("cuBLAS failed: ") + cublasLtGetStatusString(status));
  }

  // Calls create(&descriptor, arguments...), and gives the descriptor an owner.
  template <class Descriptor, class Create, class... Arguments>
  std::shared_ptr<Descriptor> make(Create create, cublasStatus_t (*destroy)(Descriptor*),
                                   Arguments... arguments) const {
    Descriptor* made = nullptr;
    require(create(&made, arguments...));
    return {made, destroy};
  }

  parts::Library library{"cuBLAS", "libcublasLt.so." + std::to_string(CUBLAS_VER_MAJOR)};
  PARTS_IMPORT(cublasLtCreate);
  PARTS_IMPORT(cublasLtGetStatusString);
  PARTS_IMPORT(cublasLtMatmulDescCreate);
  PARTS_IMPORT(cublasLtMatmulDescDestroy);
  PARTS_IMPORT(cublasLtMatmulDescSetAttribute);
  PARTS_IMPORT(cublasLtMatrixLayoutCreate);
  PARTS_IMPORT(cublasLtMatrixLayoutDestroy);
  PARTS_IMPORT(cublasLtMatmulPreferenceCreate);
  PARTS_IMPORT(cublasLtMatmulPreferenceDestroy);
  PARTS_IMPORT(cublasLtMatmulPreferenceSetAttribute);
  PARTS_IMPORT(cublasLtMatmulAlgoGetHeuristic);
  PARTS_IMPORT(cublasLtMatmul);
  cublasLtHandle_t handle = nullptr;
};

template <class Element>
constexpr cudaDataType cuda_type = std::is_same_v<Element, bf16>      ? CUDA_R_16BF
                                   : std::is_same_v<Element, f16>     ? CUDA_R_16F
                                   : std::is_same_v<Element, e4m3>    ? CUDA_R_8F_E4M3
                                   : std::is_same_v<Element, int8_t>  ? CUDA_R_8I
                                   : std::is_same_v<Element, int32_t> ? CUDA_R_32I
                                                                      : CUDA_R_32F;

// To cuBLAS, whose matrices are column-major, the product is cᵀ = (bᵀ)ᵀ aᵀ.
template <class T>
class CublasProduct {
 public:
  CublasProduct(gpuhost::Setup& setup, const Problem<T>& problem) : problem_(problem) {
    const cublasComputeType_t arithmetic = std::is_same_v<T, tf32> ? CUBLAS_COMPUTE_32F_FAST_TF32
                                           : std::is_same_v<T, int8_t> ? CUBLAS_COMPUTE_32I
                                                                       : CUBLAS_COMPUTE_32F;
    product_ = lt_.make(lt_.cublasLtMatmulDescCreate, lt_.cublasLtMatmulDescDestroy, arithmetic,
                        cuda_type<Scale>);
    const cublasOperation_t transpose = CUBLAS_OP_T;
    lt_.require(lt_.cublasLtMatmulDescSetAttribute(product_.get(), CUBLASLT_MATMUL_DESC_TRANSA,
                                                   &transpose, sizeof transpose));
    b_ = layout_of<typename Problem<T>::In>(problem.k, problem.n);
    a_ = layout_of<typename Problem<T>::In>(problem.k, problem.m);
    c_ = layout_of<typename Problem<T>::Out>(problem.n, problem.m);
    if (!choose_kernel()) setup.skip("cuBLAS has no kernel for this type and shape on this GPU");
    workspace_ = gpuhost::Scratch<uint8_t>(setup, "workspace", choice_.workspaceSize).data();
  }

  void launch(cudaStream_t stream) {
    const Scale one = 1, zero = 0;
    lt_.require(lt_.cublasLtMatmul(lt_.handle, product_.get(), &one, problem_.b, b_.get(),
                                   problem_.a, a_.get(), &zero, problem_.c, c_.get(), problem_.c,
                                   c_.get(), &choice_.algo, workspace_, choice_.workspaceSize,
                                   stream));
  }

 private:
  using Scale = typename Problem<T>::Accumulator;

  template <class Element>
  auto layout_of(std::size_t rows, std::size_t cols) const {
    return lt_.make(lt_.cublasLtMatrixLayoutCreate, lt_.cublasLtMatrixLayoutDestroy,
                    cuda_type<Element>, rows, cols, static_cast<int64_t>(rows));
  }

  // The library's first choice, of those that keep split sums in 32 bits.
  bool choose_kernel() {
    const auto wishes =
        lt_.make(lt_.cublasLtMatmulPreferenceCreate, lt_.cublasLtMatmulPreferenceDestroy);
    const auto wish = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      lt_.require(
          lt_.cublasLtMatmulPreferenceSetAttribute(wishes.get(), attribute, &value, sizeof value));
    };
    wish(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{32} << 20);
    wish(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
         uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    int found = 0;
    const cublasStatus_t status =
        lt_.cublasLtMatmulAlgoGetHeuristic(lt_.handle, product_.get(), b_.get(), a_.get(), c_.get(),
                                           c_.get(), wishes.get(), 1, &choice_, &found);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) lt_.require(status);
    return found != 0;
  }

  const CublasLt& lt_ = CublasLt::instance();
  Problem<T> problem_;
  std::shared_ptr<cublasLtMatmulDescOpaque_t> product_;
  std::shared_ptr<cublasLtMatrixLayoutOpaque_t> a_, b_, c_;
  cublasLtMatmulHeuristicResult_t choice_{};
  void* workspace_ = nullptr;
};

struct Cublas {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    const auto product = std::make_shared<CublasProduct<T>>(setup, problem);
    return [product](gpuhost::Stream stream) { product->launch(stream); };
  }
};

}  // namespace gemm
