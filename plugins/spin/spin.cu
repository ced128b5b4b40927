// A ruler for timers: work whose true duration is known, because it waits on the device's clock.
#include <algorithm>
#include <chrono>
#include <cstdint>

#include "gpuhost/plugin.hpp"

namespace {

#ifdef GPUHOST_WITH_CUDA
__device__ uint64_t now_ns() {
  uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time) : : "memory");
  return time;
}

// Whatever this kernel does outside its wait reads as an error of the timer. So the clock is read
// first, and the early stores take the address translation misses that the last ones would pay.
__global__ void wait_for(uint64_t ns, volatile uint64_t* covered, volatile uint64_t* waited) {
  const uint64_t start = now_ns();
  *covered = 0;
  *waited = 0;
  uint64_t elapsed = 0;
  do {
    elapsed = now_ns() - start;
  } while (elapsed < ns);
  *covered = elapsed < ns ? elapsed : ns;
  *waited = elapsed;
}
#endif

struct Spin {
  uint64_t ns;
  // How much of `ns` the wait covered: unlike the wait itself, the same on every good launch.
  gpuhost::Output<uint64_t> covered;
  gpuhost::Measurement<uint64_t> waited;

  explicit Spin(gpuhost::Setup& s)
      : ns(s.size("ns")), covered(s, "covered_ns", 1), waited(s, "waited_ns", 1) {}

#ifdef GPUHOST_WITH_CUDA
  void on_stream(cudaStream_t stream) {
    wait_for<<<1, 1, 0, stream>>>(ns, covered.data(), waited.data());
  }
#endif

  void on_cpu() {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    uint64_t elapsed = 0;
    do {
      elapsed = std::chrono::nanoseconds(Clock::now() - start).count();
    } while (elapsed < ns);
    *covered.data() = std::min(elapsed, ns);
    *waited.data() = elapsed;
  }

  void verify(gpuhost::Check& check) {
    check.each(covered, [this](std::size_t) { return ns; });
  }

  void observe(gpuhost::Host& host) {
    host.metric("waited", static_cast<double>(waited.host()[0]), "ns");
  }
};

#ifdef GPUHOST_WITH_CUDA
// Nothing joins this stream to the host's, so events recorded there see none of the wait.
class SideSpin : public Spin {
 public:
  explicit SideSpin(gpuhost::Setup& s) : Spin(s) {
    gpuhost::require(cudaStreamCreateWithFlags(&side_, cudaStreamNonBlocking), "making a stream");
  }
  ~SideSpin() { cudaStreamDestroy(side_); }
  SideSpin(const SideSpin&) = delete;
  SideSpin& operator=(const SideSpin&) = delete;

  void launch() { on_stream(side_); }

 private:
  cudaStream_t side_ = nullptr;
};
#endif

}  // namespace

GPUHOST_PLUGIN("spin", "Busy-waits for a known time: a ruler for timers") {
  plugin.integer("ns", 10'000, "nanoseconds to wait, by the device's own clock", 0, 60'000'000'000);
  plugin.gpu("stream", "one thread on the host's stream", GPUHOST_IF_CUDA(&Spin::on_stream));
  plugin.gpu("side_stream", "one thread on a stream of its own, never joined",
             GPUHOST_IF_CUDA(&SideSpin::launch));
  plugin.cpu("cpu", "one thread on the monotonic clock", &Spin::on_cpu);
}
