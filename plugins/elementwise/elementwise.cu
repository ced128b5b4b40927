// Why is shared memory no faster? In place: b += a, then b *= -2 if a + b > 10, else b += 1.
#include <algorithm>
#include <cstddef>

#include "../parts/cpu_loops.hpp"
#include "gpuhost/plugin.hpp"

#ifdef GPUHOST_WITH_CUDA
#include "kernels.cuh"
#endif

namespace elementwise {
namespace {

// Arithmetic under a condition could trap, which keeps a compiler from vectorizing it. So the
// condition becomes a number, 0 or 1, and both cases are one exact expression.
void update_run(const float* __restrict__ a, float* __restrict__ b, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const float sum = b[i] + a[i];
    const int over = a[i] + sum > 10;
    b[i] = sum * static_cast<float>(1 - 3 * over) + static_cast<float>(1 - over);
  }
}

class Elementwise {
 public:
  // From 0 to 8, so that both sides of the condition are taken, about equally often.
  explicit Elementwise(gpuhost::Setup& setup)
      : host_(setup),
        width_(setup.size("width")),
        height_(setup.size("height")),
        a_(setup, "a", gpuhost::product(width_, height_), gpuhost::uniform(0, 8)),
        b_(setup, "b", a_.size(), gpuhost::uniform(0, 8)) {
    setup.bytes(3 * a_.bytes());
    setup.flops<float>(3 * a_.size());
    setup.items(a_.size());
  }

#ifdef GPUHOST_WITH_CUDA
  // A grid is at most 65,535 blocks high, so taller arrays take several launches.
  template <void (*Kernel)(const float*, float*, std::size_t, std::size_t)>
  void in_tiles(gpuhost::Stream stream) {
    constexpr std::size_t most_rows = std::size_t{65535} * tile;
    for (std::size_t row = 0; row < height_; row += most_rows) {
      const std::size_t rows = std::min(most_rows, height_ - row), first = row * width_;
      const dim3 grid(gpuhost::blocks(width_, tile), gpuhost::blocks(rows, tile));
      Kernel<<<grid, dim3(tile, tile), 0, stream>>>(a_.data() + first, b_.data() + first, width_,
                                                    rows);
    }
  }

  void in_packs(gpuhost::Stream stream) {
    constexpr unsigned threads = 256;
    const unsigned blocks = gpuhost::blocks(a_.size(), threads * parts::full_width<float>);
    tuned<<<blocks, threads, 0, stream>>>(a_.data(), b_.data(), a_.size());
  }
#endif

  void on_cpu() {
    parts::for_each_run(host_, a_.size(), a_.size(), 1 << 16,
                        [&](std::size_t first, std::size_t last) {
                          update_run(a_.data() + first, b_.data() + first, last - first);
                        });
  }

  // Each step is one correctly rounded operation, so the result must match to the bit.
  void verify(gpuhost::Check& check) {
    const auto expected = [a = a_.host(), before = b_.original()](std::size_t i) {
      float b = before[i];
      b += a[i];
      if (a[i] + b > 10) {
        b *= -2;
      } else {
        b += 1;
      }
      return b;
    };
    check.each(b_, expected, gpuhost::exact());
  }

 private:
  gpuhost::Host host_;
  std::size_t width_, height_;
  gpuhost::Input<float> a_;
  gpuhost::InOut<float> b_;
};

}  // namespace
}  // namespace elementwise

GPUHOST_PLUGIN("elementwise", "In place: b += a, then b *= -2 if a + b > 10, else b += 1") {
  using namespace elementwise;
  plugin.size("width", 1024, "elements in a row");
  plugin.size("height", 1024, "rows");

  plugin.gpu("direct", "one thread an element, in blocks of 16 x 16",
             GPUHOST_IF_CUDA(&Elementwise::in_tiles<direct>));
  plugin.gpu("shared_transposed", "through shared tiles indexed [x][y], whose banks conflict",
             GPUHOST_IF_CUDA(&Elementwise::in_tiles<through_shared<0>>));
  plugin.gpu("shared_padded", "the same with a word of padding in each row",
             GPUHOST_IF_CUDA(&Elementwise::in_tiles<through_shared<1>>));
  plugin.gpu("tuned", "16 bytes a thread", GPUHOST_IF_CUDA(&Elementwise::in_packs));
  plugin.cpu("cpu", "threaded and vectorized", &Elementwise::on_cpu);
}
