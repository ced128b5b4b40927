// 168 µs, or 2.5? The matrix-vector product, from two faulty uses of shared memory to a tuned
// kernel.
#include <algorithm>
#include <vector>

#include "cpu.hpp"
#include "gpuhost/plugin.hpp"
#include "problem.hpp"

#ifdef GPUHOST_WITH_CUDA
#include "cublas.cuh"
#include "textbook.cuh"
#include "tuned.cuh"
#endif

namespace gemv {
namespace {

using LengthOfX = std::size_t (*)(const gpuhost::Setup&);

// A and x are reals of either sign. The sums then stay small, and with them the rounding that must
// be allowed, so that one missing term shows.
template <class T>
class Gemv {
 public:
  template <class Variant>
  Gemv(gpuhost::Setup& setup, const Variant& prepare, LengthOfX length_of_x)
      : rows_(setup.size("rows")),
        cols_(setup.size("cols")),
        row_major_(setup.text("layout") == "row"),
        a_(setup, "A", gpuhost::product(rows_, cols_)),
        x_(setup, "x", length_of_x(setup)),
        y_(setup, "y", rows_) {
    setup.bytes(a_.bytes() + (cols_ + rows_) * sizeof(T));
    setup.flops<Accumulator<T>>(2 * a_.size());
    launch_ = prepare(setup, Problem<T>{a_.data(), x_.data(), y_.data(), rows_, cols_, row_major_});
  }

  void launch(gpuhost::Stream stream) { launch_(stream); }

  void verify(gpuhost::Check& check) {
    const auto expected = check.reference("y", [&] { return reference(check); });
    const gpuhost::Errors errors = check.each(y_, [&](std::size_t row) { return expected[row]; });
    check.metric("max_abs_error", errors.absolute);
    check.metric("max_rel_error", errors.relative);
  }

 private:
  // In long double. A passes through the cache a tile at a time, and is never held whole.
  std::vector<gpuhost::Approx> reference(const gpuhost::Host& host) const {
    constexpr std::size_t most_rows = 128, tile_cols = 256;
    const std::size_t tile_rows =
        std::min(most_rows, parts::divide_up(rows_, host.device().host_threads));
    const gpuhost::View<T> x = x_.host();
    std::vector<gpuhost::Approx> expected(rows_);
    host.parallel_for(rows_, tile_rows, [&](std::size_t first_row, std::size_t last_row) {
      const std::size_t height = last_row - first_row;
      std::vector<gpuhost::Sum> sums(height);
      std::vector<T> values(height * tile_cols);
      for (std::size_t first_col = 0; first_col < cols_; first_col += tile_cols) {
        const std::size_t width = std::min(tile_cols, cols_ - first_col);
        copy_tile(first_row, first_col, height, width, values.data());
        for (std::size_t row = 0; row < height; ++row) {
          gpuhost::Sum sum = sums[row];
          for (std::size_t col = 0; col < width; ++col) {
            sum.add_product(values[row_major_ ? row * width + col : col * height + row],
                            x[first_col + col]);
          }
          sums[row] = sum;
        }
      }
      for (std::size_t row = 0; row < height; ++row)
        expected[first_row + row] = sums[row].in<Accumulator<T>>();
    });
    return expected;
  }

  // The copy has the layout of A.
  void copy_tile(std::size_t row, std::size_t col, std::size_t height, std::size_t width,
                 T* copy) const {
    if (row_major_) {
      for (std::size_t i = 0; i < height; ++i)
        a_.copy((row + i) * cols_ + col, width, copy + i * width);
    } else {
      for (std::size_t i = 0; i < width; ++i)
        a_.copy((col + i) * rows_ + row, height, copy + i * height);
    }
  }

  std::size_t rows_, cols_;
  bool row_major_;
  gpuhost::Input<T> a_, x_;
  gpuhost::Output<T> y_;
  Launch launch_;
};

std::size_t unpadded(const gpuhost::Setup& setup) { return setup.size("cols"); }

template <class Variant>
gpuhost::Factory with(LengthOfX length_of_x = unpadded) {
  return gpuhost::by_type<Gemv, float, double>("type", Variant{}, length_of_x);
}

template <class Variant>
gpuhost::Factory in_every_type() {
  return gpuhost::by_type<Gemv, float, double, bf16, f16>("type", Variant{}, unpadded);
}

}  // namespace
}  // namespace gemv

GPUHOST_PLUGIN("gemv", "The product of a matrix and a vector, y = A x") {
  using namespace gemv;
  plugin.size("rows", 1600, "rows of A");
  plugin.size("cols", 320, "columns of A");
  plugin.choice("layout", {"col", "row"}, "A is column-major or row-major");
  plugin.choice("type", {"f32", "f64", "bf16", "f16"},
                "element type; bf16 and f16 are added in f32");
  plugin.integer("block", 64, "threads a block, for the variants with one thread a row", 1, 1024);

  plugin
      .gpu("shared_global_index", "stages x in shared memory by global thread index",
           GPUHOST_IF_CUDA(with<SharedGlobalIndex>(SharedGlobalIndex::threads)))
      .faulty();
  plugin
      .gpu("tiled_one_barrier", "stages x in tiles, with no second barrier, row guard or tail",
           GPUHOST_IF_CUDA(
               with<ThreadPerRow<tiled_one_barrier<float>, tiled_one_barrier<double>>>()))
      .faulty();
  plugin.gpu("naive", "one thread a row",
             GPUHOST_IF_CUDA(with<ThreadPerRow<naive<float>, naive<double>>>()));
  plugin.gpu("tiled", "one thread a row, with x staged in tiles of 32",
             GPUHOST_IF_CUDA(with<ThreadPerRow<tiled<float>, tiled<double>>>()));
  plugin.gpu("padded_tile", "row-major A through a 32 x 33 tile",
             GPUHOST_IF_CUDA(with<PaddedTile>()));
  plugin.gpu("tuned", "one launch, 16-byte loads, many threads a row",
             GPUHOST_IF_CUDA(in_every_type<Tuned>()));
  plugin.gpu("cublas", "cublasSgemv, cublasDgemv or cublasGemmEx",
             GPUHOST_IF_CUDA(in_every_type<Cublas>()));
  plugin.cpu("cpu", "threaded and vectorized", in_every_type<Cpu>());
}
