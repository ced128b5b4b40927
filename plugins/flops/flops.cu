// The rate of plain fused multiply-adds, with no tensor cores.
//
// Each thread iterates x = x * x - 1.9, which stays within 2 of zero and is chaotic: a step that is
// dropped, or not fused, changes the result entirely. IEEE arithmetic gives the host the same bits.
#include <cmath>
#include <cstdint>
#include <vector>

#include "../parts/cpu_loops.hpp"
#include "gpuhost/plugin.hpp"

#ifdef GPUHOST_WITH_CUDA
#include "../parts/stopwatch.cuh"
#endif

namespace {

constexpr unsigned chains = 8;    // independent in each thread, to hide the FMA's latency
constexpr unsigned columns = 64;  // threads repeat after this many, which keeps the reference cheap
constexpr double offset = -1.9;

#ifdef GPUHOST_WITH_CUDA
constexpr unsigned block = 256;

// An f32 FMA can issue on every cycle, so each instruction of the loop's own costs one of them.
template <class T>
__global__ void iterate(const T* starts, unsigned steps, T* results, uint64_t* elapsed) {
  const parts::Stopwatch stopwatch;
  T x[chains];
  for (unsigned k = 0; k < chains; ++k) x[k] = starts[k * columns + threadIdx.x % columns];
#pragma unroll 32
  for (unsigned step = 0; step < steps; ++step) {
    for (T& value : x) value = fma(value, value, static_cast<T>(offset));
  }
  const unsigned thread = blockIdx.x * block + threadIdx.x;
  if (thread == 0) stopwatch.read(elapsed);
  T sum = 0;
  for (const T value : x) sum += value;
  results[thread] = sum;
}
#endif

// All the columns on one core, with each chain in a 32-byte vector.
template <class T>
void iterate_columns(const T* starts, unsigned steps, T* results) {
  constexpr unsigned lanes = 32 / sizeof(T);
  for (unsigned first = 0; first < columns; first += lanes) {
    T x[chains * lanes];
    for (unsigned i = 0; i < chains * lanes; ++i) {
      x[i] = starts[i / lanes * columns + first + i % lanes];
    }
    for (unsigned step = 0; step < steps; ++step) {
      for (T& value : x) value = std::fma(value, value, static_cast<T>(offset));
    }
    for (unsigned lane = 0; lane < lanes; ++lane) {
      T sum = 0;
      for (unsigned k = 0; k < chains; ++k) sum += x[k * lanes + lane];
      results[first + lane] = sum;
    }
  }
}

template <class T>
class Fma {
 public:
  void verify(gpuhost::Check& check) {
    const auto expected = check.reference("columns", [&] {
      const auto starts = starts_.host();
      std::vector<T> sums(columns);
      check.parallel_for(columns, 1, [&](std::size_t column, std::size_t) {
        for (unsigned k = 0; k < chains; ++k) sums[column] += last_of(starts[k * columns + column]);
      });
      return sums;
    });
    check.each(results_, [&](std::size_t i) { return expected[i % columns]; }, gpuhost::exact());
  }

 protected:
  Fma(gpuhost::Setup& s, std::size_t threads)
      : steps_(s.size("steps")), starts_(s, "starts", chains * columns), results_(s, "x", threads) {
    s.flops<T>(2 * fmas());
  }

  uint64_t fmas() const { return results_.size() * chains * steps_; }

  unsigned steps_;
  gpuhost::Input<T> starts_;
  gpuhost::Output<T> results_;

 private:
  T last_of(T x) const {
    for (unsigned step = 0; step < steps_; ++step) x = std::fma(x, x, static_cast<T>(offset));
    return x;
  }
};

template <class T>
class CpuFma : public Fma<T> {
 public:
  explicit CpuFma(gpuhost::Setup& s)
      : Fma<T>(s, s.device().multiprocessors * columns), host_(s.abi()) {}

  void launch() {
    host_.parallel_for(this->results_.size(), columns, [this](std::size_t first, std::size_t) {
      parts::vectorized([&] {
        iterate_columns(this->starts_.data(), this->steps_, this->results_.data() + first);
      });
    });
  }

 private:
  gpuhost::Host host_;
};

#ifdef GPUHOST_WITH_CUDA
template <class T>
class GpuFma : public Fma<T> {
 public:
  explicit GpuFma(gpuhost::Setup& s)
      : Fma<T>(s, s.device().multiprocessors * s.device().threads_per_multiprocessor),
        elapsed_(s, "elapsed") {}

  void launch(cudaStream_t stream) {
    iterate<<<gpuhost::blocks(this->results_.size(), block), block, 0, stream>>>(
        this->starts_.data(), this->steps_, this->results_.data(), elapsed_.data());
  }

  // The clock under this load, and the FMAs of a multiprocessor in one of its cycles. At the peak,
  // that is the number of its arithmetic units.
  void observe(gpuhost::Host& host) {
    const parts::Reading reading = elapsed_.reading();
    if (!reading.tells_clock()) return;
    const double hertz = reading.hertz();
    host.metric("clock", hertz / 1e6, "MHz");
    host.rate("fma_per_cycle", this->fmas() / hertz / host.device().multiprocessors, "");
  }

 private:
  parts::Elapsed elapsed_;
};
#endif

}  // namespace

GPUHOST_PLUGIN("flops", "Fused multiply-adds a second, with no tensor cores") {
  plugin.choice("type", {"f32", "f64"}, "the type of the arithmetic");
  plugin.size("steps", 4096, "FMAs in each of a thread's 8 chains", 1, 1 << 24);
  plugin.gpu("fma", "as many threads as the card holds",
             GPUHOST_IF_CUDA(gpuhost::by_type<GpuFma, float, double>("type")));
  plugin.cpu("cpu", "all cores, with 256-bit vectors where they have them",
             gpuhost::by_type<CpuFma, float, double>("type"));
}
