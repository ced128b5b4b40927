// The matrix product, in each type that tensor cores take.
#include <string>

#include "cpu.hpp"
#include "gpuhost/plugin.hpp"
#include "problem.hpp"

#ifdef GPUHOST_WITH_CUDA
#include "cublas.cuh"
#include "mma.cuh"
#include "plain.cuh"
#endif

namespace gemm {
namespace {

template <class In>
gpuhost::Fill fill_of(const gpuhost::Setup& setup) {
  const double most = std::is_integral_v<In> ? 100 : 1;
  return gpuhost::uniform(setup.text("input") == "positive" ? 0 : -most, most);
}

template <class T>
class Gemm {
 public:
  using In = typename Problem<T>::In;
  using Out = typename Problem<T>::Out;

  template <class Variant>
  Gemm(gpuhost::Setup& setup, const Variant& prepare)
      : m_(setup.size("m")),
        n_(setup.size("n")),
        k_(setup.size("k")),
        a_(setup, "a", {m_, k_}, fill_of<In>(setup)),
        b_(setup, "b", {n_, k_}, fill_of<In>(setup)),
        c_(setup, "c", {m_, n_}) {
    if (std::is_integral_v<In> && k_ > INT32_MAX / (100 * 100))
      setup.skip("the sums could overflow");
    setup.bytes(a_.bytes() + b_.bytes() + c_.bytes());
    const std::size_t flops = gpuhost::product(2 * k_, c_.size());
    // No peak is that of f32 on tensor cores.
    const bool has_peak = !std::is_same_v<T, float> || setup.variant() != "mma";
    has_peak ? setup.flops<T>(flops) : setup.flops(flops);
    launch_ = prepare(setup, problem());
  }

  void launch(gpuhost::Stream stream) { launch_(stream); }

  void verify(gpuhost::Check& check) {
    if constexpr (!std::is_integral_v<Out>) {
      if (c_.size() < 32) return verify_few(check);
    }
#ifdef GPUHOST_WITH_CUDA
    if (check.on_gpu()) {
      return check.measured(c_, [&](auto* c) { plain::multiply(problem(), c, check.stream()); });
    }
#endif
    check.against(c_, [&](double* c) { multiply_in_double(check, c); });
  }

 private:
  Problem<T> problem() const { return {a_.data(), b_.data(), c_.data(), m_, n_, k_}; }

  // So few sums may all cancel, and then tell nothing of the size of their terms.
  void verify_few(gpuhost::Check& check) {
    const auto a = a_.host(), b = b_.host();
    check.each(c_, [&](std::size_t index) {
      gpuhost::Sum sum;
      for (std::size_t i = 0; i < k_; ++i)
        sum.add_product(a[index / n_ * k_ + i], b[index % n_ * k_ + i]);
      return sum;
    });
  }

  void multiply_in_double(const gpuhost::Check& check, double* c) const {
    const double *a = check.as<double>(a_), *b = check.as<double>(b_);
    parts::for_each_run(check, c_.size() * k_, m_, 16, [&](std::size_t first, std::size_t last) {
      for (std::size_t col = 0; col < n_; ++col) {
        for (std::size_t row = first; row < last; ++row) {
          const auto term = [&](std::size_t i) { return a[row * k_ + i] * b[col * k_ + i]; };
          c[row * n_ + col] = parts::sum_in_lanes<double>(k_, term);
        }
      }
    });
  }

  std::size_t m_, n_, k_;
  gpuhost::Input<In> a_, b_;
  gpuhost::Output<Out> c_;
  Launch launch_;
};

template <class Variant>
gpuhost::Factory with() {
  return gpuhost::by_type<Gemm, bf16, f16, float, tf32, e4m3, int8_t>("type", Variant{});
}

}  // namespace
}  // namespace gemm

GPUHOST_PLUGIN("gemm", "The product of two matrices, c = a b^T") {
  using namespace gemm;
  plugin.size("m", 512, "rows of a and of c");
  plugin.size("n", 512, "rows of b, and columns of c");
  plugin.size("k", 512, "columns of a and of b");
  plugin.choice("type", {"bf16", "f16", "f32", "tf32", "e4m3", "i8"},
                "of the factors; c is bf16 for e4m3, and i32 for i8");
  plugin.choice("input", {"signed", "positive"}, "the values of a and b");

  plugin.gpu("cublas", "cublasLtMatmul, with its first choice of kernel",
             GPUHOST_IF_CUDA(with<Cublas>()));
  plugin.gpu("mma", "mma.sync on tiles of 128 x 128; f32 as three TF32 products",
             GPUHOST_IF_CUDA(with<mma::Variant>()));
  plugin.cpu("cpu", "threaded and vectorized", with<Cpu>());
}
