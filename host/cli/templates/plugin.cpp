// y = a * x + y, in place. Replace the loops, the buffers and the reference with your own.
#include <gpuhost/plugin.hpp>

namespace {

constexpr float a = 1.5F;

void saxpy(const float* x, float* y, size_t first, size_t last) {
  for (size_t i = first; i < last; ++i) y[i] = a * x[i] + y[i];
}

struct Saxpy {
  gpuhost::Host host;
  gpuhost::Input<float> x;  // seeded random values, proved unchanged
  gpuhost::InOut<float> y;  // the same, but restored before each launch

  explicit Saxpy(gpuhost::Setup& s) : host(s), x(s, "x", s.size("n")), y(s, "y", x.size()) {
    s.bytes(x.bytes() + 2 * y.bytes());
    s.flops<float>(2 * x.size());
  }

  // The timed work, in two variants.
  void serial() { saxpy(x.data(), y.data(), 0, x.size()); }
  void threaded() {
    host.parallel_for(x.size(), 1 << 16,
                      [&](size_t first, size_t last) { saxpy(x.data(), y.data(), first, last); });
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
  plugin.cpu("cpu", "one core", &Saxpy::serial);
  plugin.cpu("threaded", "all cores", &Saxpy::threaded);
}
