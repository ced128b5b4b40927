// The rates at which a card moves data: within its memory, and to and from the host's.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "../parts/cpu_loops.hpp"
#include "gpuhost/plugin.hpp"

#ifdef GPUHOST_WITH_CUDA
#include "streaming.cuh"
#endif

namespace {

using gpuhost::Space;

constexpr std::size_t piece = 1 << 16;  // elements for each task on the CPU

template <class Body>
void on_cores(const gpuhost::Host& host, std::size_t count, const Body& body) {
  parts::for_each_run(host, count, count, piece, body);
}

std::size_t words_of(const gpuhost::Setup& s) { return (s.size("bytes") + 3) / 4; }

// Only a sum can prove that a pass was repeated, so the other variants make one.
std::size_t words_of_one_pass(const gpuhost::Setup& s) {
  if (s.integer("passes") != 1) s.skip("only the read variants make several passes");
  return words_of(s);
}

class Read {
 public:
  explicit Read(gpuhost::Setup& s)
      : host_(s.abi()),
        passes_(s.size("passes")),
        source_(s, "source", words_of(s), gpuhost::random_bits()),
        sums_(s, "sums", partial_sums(s)) {
    s.bytes(gpuhost::product(source_.bytes(), passes_));
  }

#ifdef GPUHOST_WITH_CUDA
  void on_gpu(cudaStream_t stream) {
    read_words<<<gpuhost::blocks(32 * sums_.size(), block), block, 0, stream>>>(
        source_.data(), source_.size(), passes_, sums_.data());
  }
#endif

  void on_cpu() {
    for (unsigned pass = 0; pass < passes_; ++pass) {
      on_cores(host_, source_.size(), [&](std::size_t first, std::size_t last) {
        uint32_t& sum = sums_.data()[first / piece];
        sum = std::accumulate(source_.data() + first, source_.data() + last, pass == 0 ? 0 : sum);
      });
    }
  }

  void verify(gpuhost::Check& check) {
    const auto once = check.reference("sum", [&] { return std::vector{sum_of_source(check)}; });
    const auto sums = sums_.host();
    const uint32_t total = std::accumulate(sums.begin(), sums.end(), uint32_t{0});
    check.each("total", gpuhost::View(&total, 1), [&](std::size_t) { return once[0] * passes_; });
  }

 private:
  static std::size_t partial_sums(const gpuhost::Setup& s) {
#ifdef GPUHOST_WITH_CUDA
    if (s.on_gpu()) {
      const unsigned resident =
          s.device().multiprocessors * (s.device().threads_per_multiprocessor / block);
      return std::min(resident, gpuhost::blocks(words_of(s), 4 * block)) * (block / 32);
    }
#endif
    return gpuhost::blocks(words_of(s), piece);
  }

  uint32_t sum_of_source(const gpuhost::Check& check) const {
    std::atomic<uint32_t> total{0};
    check.parallel_for(source_.size(), piece, [&](std::size_t first, std::size_t last) {
      std::vector<uint32_t> words(last - first);
      source_.copy(first, words.size(), words.data());
      total += std::accumulate(words.begin(), words.end(), uint32_t{0});
    });
    return total;
  }

  gpuhost::Host host_;
  unsigned passes_;
  gpuhost::Input<uint32_t> source_;
  gpuhost::Output<uint32_t> sums_;
};

class Write {
 public:
  explicit Write(gpuhost::Setup& s)
      : host_(s.abi()), destination_(s, "destination", words_of_one_pass(s)) {
    s.bytes(destination_.bytes());
  }

#ifdef GPUHOST_WITH_CUDA
  void on_gpu(cudaStream_t stream) {
    write_words<<<gpuhost::blocks(destination_.size(), 4 * block), block, 0, stream>>>(
        destination_.data(), destination_.size(), factor);
  }
#endif

  void on_cpu() {
    uint32_t* words = destination_.data();
    on_cores(host_, destination_.size(), [=](std::size_t first, std::size_t last) {
      uint32_t word = static_cast<uint32_t>(first) * factor;
      for (std::size_t i = first; i < last; ++i) words[i] = word += factor;
    });
  }

  void verify(gpuhost::Check& check) {
    check.each_piece(destination_, [](std::size_t first, std::size_t count, uint32_t* words) {
      for (std::size_t i = 0; i < count; ++i) words[i] = (first + i + 1) * factor;
    });
  }

 private:
  static constexpr uint32_t factor = 0x9e3779b9;  // odd, so the words differ from each other

  gpuhost::Host host_;
  gpuhost::Output<uint32_t> destination_;
};

class Copy {
 public:
  explicit Copy(gpuhost::Setup& s, Space from = Space::device, Space to = Space::device)
      : host_(s.abi()),
        source_(s, "source", words_of_one_pass(s), gpuhost::random_bits(), from),
        destination_(s, "destination", source_.size(), to) {
    // Within one memory each byte is read and written; over the bus it is counted once.
    s.bytes(from == to ? 2 * source_.bytes() : source_.bytes());
  }

#ifdef GPUHOST_WITH_CUDA
  void launch(cudaStream_t stream) {
    gpuhost::require(cudaMemcpyAsync(destination_.data(), source_.data(), source_.bytes(),
                                     cudaMemcpyDefault, stream),
                     "cudaMemcpyAsync");
  }

  void on_gpu(cudaStream_t stream) {
    copy_words<<<gpuhost::blocks(source_.size(), 4 * block), block, 0, stream>>>(
        source_.data(), destination_.data(), source_.size());
  }
#endif

  void on_cpu() {
    on_cores(host_, source_.size(), [this](std::size_t first, std::size_t last) {
      std::copy(source_.data() + first, source_.data() + last, destination_.data() + first);
    });
  }

  void verify(gpuhost::Check& check) {
    check.each_piece(destination_, [this](std::size_t first, std::size_t count, uint32_t* words) {
      source_.copy(first, count, words);
    });
  }

 private:
  gpuhost::Host host_;
  gpuhost::Input<uint32_t> source_;
  gpuhost::Output<uint32_t> destination_;
};

#ifdef GPUHOST_WITH_CUDA
// The driver stages pageable memory on the host, where no timer of the device's can see it. A mark
// on each side brings that into the span, at a cost of some microseconds.
class StagedCopy : public Copy {
 public:
  StagedCopy(gpuhost::Setup& s, Space from, Space to) : Copy(s, from, to), mark_(s, "mark", 1) {}

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): variants bind by static type
  void launch(cudaStream_t stream) {
    gpuhost::require(cudaMemsetAsync(mark_.data(), 0, mark_.bytes(), stream));
    gpuhost::require(cudaStreamSynchronize(stream));
    Copy::launch(stream);
    gpuhost::require(cudaMemsetAsync(mark_.data(), 0, mark_.bytes(), stream));
  }

 private:
  gpuhost::Scratch<uint32_t> mark_;
};
#endif

// a = b + 3c. The inputs are whole numbers, so the result is exact whether or not it is fused.
class Triad {
 public:
  explicit Triad(gpuhost::Setup& s)
      : host_(s.abi()),
        a_(s, "a", words_of_one_pass(s)),
        b_(s, "b", a_.size(), gpuhost::nonzero_integers(-1e6, 1e6)),
        c_(s, "c", a_.size(), gpuhost::nonzero_integers(-1e6, 1e6)) {
    s.bytes(3 * a_.bytes());
  }

#ifdef GPUHOST_WITH_CUDA
  void on_gpu(cudaStream_t stream) {
    triad<<<gpuhost::blocks(a_.size(), 4 * block), block, 0, stream>>>(a_.data(), b_.data(),
                                                                       c_.data(), a_.size(), scale);
  }
#endif

  void on_cpu() {
    float* a = a_.data();
    const float *b = b_.data(), *c = c_.data();
    on_cores(host_, a_.size(), [=](std::size_t first, std::size_t last) {
      for (std::size_t i = first; i < last; ++i) a[i] = b[i] + scale * c[i];
    });
  }

  void verify(gpuhost::Check& check) {
    const auto expected = [this](std::size_t first, std::size_t count, float* values) {
      std::vector<float> c(count);
      b_.copy(first, count, values);
      c_.copy(first, count, c.data());
      for (std::size_t i = 0; i < count; ++i) values[i] += scale * c[i];
    };
    check.each_piece(a_, expected, gpuhost::exact());
  }

 private:
  static constexpr float scale = 3;

  gpuhost::Host host_;
  gpuhost::Output<float> a_;
  gpuhost::Input<float> b_, c_;
};

}  // namespace

GPUHOST_PLUGIN("bandwidth", "Bytes a second, within device memory and to and from the host") {
  plugin.size("bytes", 4 << 20, "size of each array, rounded up to a multiple of 4");
  plugin.integer("passes", 1, "times that one launch of a read variant reads it", 1, 1 << 20);
  plugin.gpu("read", "sums an array", GPUHOST_IF_CUDA(&Read::on_gpu));
  plugin.gpu("write", "fills an array", GPUHOST_IF_CUDA(&Write::on_gpu));
  plugin.gpu("copy", "a = b, by a kernel", GPUHOST_IF_CUDA(&Copy::on_gpu));
  plugin.gpu("triad", "a = b + 3c", GPUHOST_IF_CUDA(&Triad::on_gpu));
  plugin.gpu("memcpy", "a = b, by cudaMemcpyAsync", GPUHOST_IF_CUDA(gpuhost::make<Copy>()));
  plugin.gpu("to_device_pinned", "from pinned host memory",
             GPUHOST_IF_CUDA(gpuhost::make<Copy>(Space::pinned, Space::device)));
  plugin.gpu("to_host_pinned", "to pinned host memory",
             GPUHOST_IF_CUDA(gpuhost::make<Copy>(Space::device, Space::pinned)));
  plugin.gpu("to_device_pageable", "from ordinary host memory, which the driver stages",
             GPUHOST_IF_CUDA(gpuhost::make<StagedCopy>(Space::pageable, Space::device)));
  plugin.gpu("to_host_pageable", "to ordinary host memory, which the driver stages",
             GPUHOST_IF_CUDA(gpuhost::make<StagedCopy>(Space::device, Space::pageable)));
  plugin.cpu("cpu", "a = b, on all cores", &Copy::on_cpu);
  plugin.cpu("cpu_read", "sums an array, on all cores", &Read::on_cpu);
  plugin.cpu("cpu_write", "fills an array, on all cores", &Write::on_cpu);
  plugin.cpu("cpu_triad", "a = b + 3c, on all cores", &Triad::on_cpu);
}
