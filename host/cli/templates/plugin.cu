// y = a * x + y, in place. Replace the kernel, the buffers and the reference with your own.
#include <gpuhost/plugin.hpp>

namespace {

constexpr float a = 1.5F;

__global__ void saxpy(const float* x, float* y, size_t n) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

struct Saxpy {
  gpuhost::Input<float> x;  // seeded random values, proved unchanged
  gpuhost::InOut<float> y;  // the same, but restored before each launch

  explicit Saxpy(gpuhost::Setup& s) : x(s, "x", s.size("n")), y(s, "y", x.size()) {
    s.bytes(x.bytes() + 2 * y.bytes());
    s.flops<float>(2 * x.size());
  }

  // The timed work: enqueue on the stream, and return without waiting.
  void on_gpu(cudaStream_t stream) {
    saxpy<<<gpuhost::blocks(x.size()), 256, 0, stream>>>(x.data(), y.data(), x.size());
  }

  void on_cpu() {
    const float* in = x.data();
    float* out = y.data();
    for (size_t i = 0, n = x.size(); i < n; ++i) out[i] += a * in[i];
  }

  // A Sum brings its own tolerance, which holds even where the terms cancel.
  void verify(gpuhost::Check& check) {
    const auto in = x.host();
    const auto before = y.original();
    check.each(y, [&](size_t i) { return gpuhost::Sum{double{a} * in[i], before[i]}; });
  }
};

}  // namespace

GPUHOST_PLUGIN("@NAME@", "y = a * x + y") {
  plugin.size("n", 1 << 20, "elements");
  plugin.gpu("simple", "one thread an element", &Saxpy::on_gpu);
  plugin.cpu("cpu", "one core", &Saxpy::on_cpu);
}
