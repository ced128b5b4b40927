// An eighth of the transactions, and the same 10 GB/s? A copy of `chunk` ints in every `stride`.
#include <algorithm>
#include <cstdint>
#include <string>

#include "gpuhost/plugin.hpp"

namespace {

struct Pattern {
  std::size_t count, chunk, stride;

  explicit Pattern(const gpuhost::Setup& s)
      : count(s.size("count")), chunk(s.size("chunk")), stride(s.size("stride")) {
    if (stride < chunk) {
      s.skip("chunks of " + std::to_string(chunk) + " would overlap at a stride of " +
             std::to_string(stride));
    }
  }

  // The elements up to the last one copied.
  std::size_t extent() const {
    return gpuhost::product((count - 1) / chunk, stride) + (count - 1) % chunk + 1;
  }

  // Calls visit(index, length) for each run of neighbours among ints `first` to `last` of the copy.
  template <class Visit>
  void each_run(std::size_t first, std::size_t last, const Visit& visit) const {
    if (chunk == stride) return visit(first, last - first);
    std::size_t start = first / chunk * stride, offset = first % chunk;
    for (; first < last; start += stride, offset = 0) {
      const std::size_t length = std::min(chunk - offset, last - first);
      visit(start + offset, length);
      first += length;
    }
  }

  // Memory moves in sectors of 32 bytes, however few of them are wanted.
  std::size_t sectors() const {
    constexpr std::size_t ints = 32 / sizeof(int32_t);
    std::size_t total = 0, next = 0;
    each_run(0, count, [&](std::size_t index, std::size_t length) {
      const std::size_t end = (index + length - 1) / ints + 1;
      total += end - std::max(next, index / ints);
      next = end;
    });
    return total;
  }
};

#ifdef GPUHOST_WITH_CUDA
constexpr unsigned block = 128;

// A warp's 32 loads are one request. It costs 4 sectors if they are neighbours, and 32 if each is
// alone in its sector.
__global__ void copy_chunks(Pattern pattern, const int32_t* source, int32_t* destination) {
  const std::size_t i = std::size_t{blockIdx.x} * block + threadIdx.x;
  if (i >= pattern.count) return;
  const std::size_t index = i / pattern.chunk * pattern.stride + i % pattern.chunk;
  destination[index] = source[index];
}
#endif

class Strided {
 public:
  explicit Strided(gpuhost::Setup& s)
      : host_(s.abi()),
        pattern_(s),
        source_(s, "source", pattern_.extent(), gpuhost::random_bits()),
        destination_(s, "destination", source_.size(), gpuhost::constant(0)) {
    s.bytes(2 * pattern_.count * sizeof(int32_t));
    if (!s.on_gpu()) return;
    const double sector_bytes = 2 * 32 * static_cast<double>(pattern_.sectors());
    s.metric("sector_bytes", sector_bytes, "B");
    s.rate("sector_rate", sector_bytes / 1e9, "GB/s");
  }

#ifdef GPUHOST_WITH_CUDA
  void on_gpu(cudaStream_t stream) {
    copy_chunks<<<gpuhost::blocks(pattern_.count, block), block, 0, stream>>>(
        pattern_, source_.data(), destination_.data());
  }
#endif

  void on_cpu() {
    const int32_t* source = source_.data();
    int32_t* destination = destination_.data();
    host_.parallel_for(pattern_.count, 1 << 14, [&](std::size_t first, std::size_t last) {
      pattern_.each_run(first, last, [=](std::size_t index, std::size_t length) {
        for (std::size_t i = index; i < index + length; ++i) destination[i] = source[i];
      });
    });
  }

  // The destination starts as zeros, so a stray write between the chunks is caught too.
  void verify(gpuhost::Check& check) {
    check.each_piece(destination_, [this](std::size_t first, std::size_t count, int32_t* values) {
      source_.copy(first, count, values);
      std::size_t offset = first % pattern_.stride;
      for (std::size_t i = 0; i < count; ++i) {
        if (offset >= pattern_.chunk) values[i] = 0;
        if (++offset == pattern_.stride) offset = 0;
      }
    });
  }

 private:
  gpuhost::Host host_;
  Pattern pattern_;
  gpuhost::Input<int32_t> source_;
  gpuhost::InOut<int32_t> destination_;
};

}  // namespace

GPUHOST_PLUGIN("strided", "Copies the int at (i / chunk) * stride + i % chunk") {
  plugin.size("count", 1 << 20, "ints to copy");
  plugin.integer("chunk", 1, "neighbouring ints in each chunk", 1);
  plugin.integer("stride", 1, "ints from the start of one chunk to the next", 1);
  plugin.gpu("copy", "one thread an int, in blocks of 128", GPUHOST_IF_CUDA(&Strided::on_gpu));
  plugin.cpu("cpu", "all cores", &Strided::on_cpu);
}
