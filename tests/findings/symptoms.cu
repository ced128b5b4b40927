// A kernel that waits and then copies, with the symptom that its variant or shape asks for.
#include <chrono>
#include <cstdint>
#include <random>
#include <thread>

#include "gpuhost/plugin.hpp"

namespace {

__device__ uint64_t now_ns() {
  uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// An array that is indexed at run time cannot live in registers.
template <bool ThroughLocalArray>
__global__ void copy_after(uint64_t ns, const int* x, int* y) {
  for (const uint64_t start = now_ns(); now_ns() - start < ns;) {
  }
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if constexpr (ThroughLocalArray) {
    int counted[64];
#pragma unroll 1
    for (int k = 0; k < 64; ++k) counted[k] = x[i] + k;
    y[i] = counted[i % 64] - static_cast<int>(i % 64);
  } else {
    y[i] = x[i];
  }
}

class Symptoms {
 public:
  explicit Symptoms(gpuhost::Setup& s)
      : block_(s.size("block")),
        blocks_(s.boolean("one_block") ? 1 : 16 * s.device().multiprocessors),
        shared_(s.size("shared")),
        x_(s, "x", blocks_ * block_),
        y_(s, "y", x_.size()),
        random_(s.seed()) {}

  void steady(cudaStream_t stream) { copy(stream, usual_ns); }
  void local_array(cudaStream_t stream) { copy(stream, usual_ns, copy_after<true>); }
  void two_speeds(cudaStream_t stream) { copy(stream, usual_ns * (random_() % 2 == 0 ? 1 : 3)); }
  void erratic(cudaStream_t stream) { copy(stream, usual_ns + random_() % (4 * usual_ns)); }

  void slow_start(cudaStream_t stream) {
    if (!started_) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    started_ = true;
    steady(stream);
  }

  void two_kernels(cudaStream_t stream) {
    steady(stream);
    steady(stream);
  }

  // A host function is no work of the device's, which idles until it returns.
  void stalled(cudaStream_t stream) {
    steady(stream);
    const auto nap = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
    gpuhost::require(cudaLaunchHostFunc(stream, nap, nullptr));
    steady(stream);
  }

  void verify(gpuhost::Check& check) {
    check.each(y_, [in = x_.host()](std::size_t i) { return in[i]; });
  }

 private:
  static constexpr uint64_t usual_ns = 50'000;
  using Kernel = void (*)(uint64_t, const int*, int*);

  void copy(cudaStream_t stream, uint64_t ns, Kernel kernel = copy_after<false>) {
    kernel<<<blocks_, block_, shared_, stream>>>(ns, x_.data(), y_.data());
  }

  unsigned block_, blocks_;
  std::size_t shared_;
  gpuhost::Input<int> x_;
  gpuhost::Output<int> y_;
  std::mt19937_64 random_;
  bool started_ = false;
};

}  // namespace

GPUHOST_PLUGIN("symptoms", "a copy that shows a symptom on request") {
  plugin.integer("block", 128, "threads in a block", 1, 1024);
  plugin.boolean("one_block", false, "one block, instead of 16 for each multiprocessor");
  plugin.integer("shared", 0, "bytes of shared memory for each block", 0, 48 << 10);
  plugin.gpu("steady", "no symptom but those of its shape", &Symptoms::steady);
  plugin.gpu("local_array", "uses local memory", &Symptoms::local_array);
  plugin.gpu("two_speeds", "half of its launches take three times as long", &Symptoms::two_speeds);
  plugin.gpu("erratic", "takes one to five times as long", &Symptoms::erratic);
  plugin.gpu("slow_start", "its first launch sleeps", &Symptoms::slow_start);
  plugin.gpu("two_kernels", "two kernels back to back", &Symptoms::two_kernels);
  plugin.gpu("stalled", "two kernels with a pause between", &Symptoms::stalled);
}
