// Softmax of each row, in three element types: half precision, a reference shared between variants,
// and the error as a metric.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <vector>

#include <gpuhost/plugin.hpp>

namespace {

constexpr unsigned warp = 32, block = 256;

// A row's largest value so far, and the sum of exp(value - largest). Keeping both takes one pass.
struct Running {
  float largest = -3e38F, sum = 0;

  __device__ void add(float other_largest, float other_sum) {
    const float top = fmaxf(largest, other_largest);
    sum = sum * __expf(largest - top) + other_sum * __expf(other_largest - top);
    largest = top;
  }
};

// `lanes` neighbouring threads share a row. With one, no two threads read neighbouring elements.
template <class T>
__global__ void softmax(const T* x, T* y, size_t rows, size_t cols, unsigned lanes) {
  const size_t row = (blockIdx.x * size_t{block} + threadIdx.x) / lanes;
  if (row >= rows) return;
  const size_t first = row * cols + threadIdx.x % lanes, end = (row + 1) * cols;
  Running all;
  for (size_t i = first; i < end; i += lanes) all.add(static_cast<float>(x[i]), 1);
  for (int step = static_cast<int>(lanes) / 2; step > 0; step /= 2) {
    all.add(__shfl_xor_sync(~0U, all.largest, step), __shfl_xor_sync(~0U, all.sum, step));
  }
  for (size_t i = first; i < end; i += lanes) {
    y[i] = static_cast<T>(__expf(static_cast<float>(x[i]) - all.largest) / all.sum);
  }
}

template <class T>
struct Softmax {
  unsigned lanes;
  size_t rows, cols;
  gpuhost::Input<T> x;
  gpuhost::Output<T> y;

  Softmax(gpuhost::Setup& s, unsigned threads_a_row)
      : lanes(threads_a_row),
        rows(s.size("rows")),
        cols(s.size("cols")),
        x(s, "x", gpuhost::product(rows, cols), gpuhost::uniform(-2, 2)),
        y(s, "y", x.size()) {
    s.bytes(x.bytes() + y.bytes());
  }

  void launch(cudaStream_t stream) {
    softmax<<<gpuhost::blocks(rows * lanes, block), block, 0, stream>>>(x.data(), y.data(), rows,
                                                                        cols, lanes);
  }

  void verify(gpuhost::Check& check) {
    const auto in = x.host();
    const auto power = [&](size_t i) { return std::exp(gpuhost::to_double(in[i])); };
    const auto sums = check.reference("row sums", [&] {
      std::vector<double> result(rows);
      check.parallel_for(rows, 16, [&](size_t first, size_t last) {
        for (size_t i = first * cols; i < last * cols; ++i) result[i / cols] += power(i);
      });
      return result;
    });
    // __expf and a float sum are good to about 1e-5; rounding to T is allowed for besides.
    const gpuhost::Errors errors =
        check.each(y, [&](size_t i) { return power(i) / sums[i / cols]; }, gpuhost::within(2e-5));
    check.metric("max_relative_error", errors.relative);
  }
};

gpuhost::Factory with_lanes(unsigned lanes) {
  return gpuhost::by_type<Softmax, __half, __nv_bfloat16, float>("type", lanes);
}

}  // namespace

GPUHOST_PLUGIN("softmax", "Softmax of each row of a matrix") {
  plugin.size("rows", 8192, "rows");
  plugin.size("cols", 1024, "the length of a row", 1, 16384);
  plugin.choice("type", {"f16", "bf16", "f32"}, "the element type; the arithmetic is in f32");
  plugin.gpu("thread", "one thread a row", with_lanes(1));
  plugin.gpu("warp", "one warp a row", with_lanes(warp));
}
