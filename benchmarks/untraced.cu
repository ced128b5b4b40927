// untraced KERNELS...: times chain.cuh with no CUPTI, on a created stream, as tracer.py's
// yardstick. Each line has the kernels, 1 for a graph, and three times in nanoseconds: with a cold
// L2, with a warm one, and for each call in a plain loop.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include "chain.cuh"

namespace {

// It gives up after about a second.
__global__ void hold(const volatile int* open) {
  for (const long long start = clock64(); *open == 0 && clock64() - start < 2'000'000'000;) {
  }
}

__global__ void nothing() {}

__global__ void read_all(const int4* words, std::size_t count, int* sink) {
  const std::size_t step = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step) {
    if (words[i].x == 1) *sink = 1;
  }
}

template <class Sample>
double median_of(int count, const Sample& sample) {
  std::vector<double> samples(count);
  std::generate(samples.begin(), samples.end(), sample);
  std::sort(samples.begin(), samples.end());
  return samples[count / 2];
}

struct Timer {
  static constexpr std::size_t flush_bytes = std::size_t{1} << 28;
  cudaStream_t stream = nullptr;
  cudaEvent_t start = nullptr, stop = nullptr;
  int *open = nullptr, *done = nullptr;
  int4* flushed = nullptr;

  Timer() {
    cudaStreamCreate(&stream);
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    cudaMallocHost(&open, sizeof *open);
    cudaMalloc(&done, sizeof *done);
    cudaMalloc(&flushed, flush_bytes);
    cudaMemset(flushed, 0, flush_bytes);
    for (int i = 0; i < 1000; ++i) flush();  // which brings the clock up
  }

  void flush() const {
    read_all<<<1024, 256>>>(flushed, flush_bytes / sizeof *flushed, done);
    cudaDeviceSynchronize();
  }

  // By events, queued behind a kernel that waits for the host.
  template <class Launch>
  double held_ns(bool cold, const Launch& launch) const {
    launch();
    return median_of(21, [&] {
      if (cold) flush();
      *static_cast<volatile int*>(open) = 0;
      hold<<<1, 1, 0, stream>>>(open);
      cudaEventRecord(start, stream);
      launch();
      cudaEventRecord(stop, stream);
      *static_cast<volatile int*>(open) = 1;
      cudaDeviceSynchronize();
      float milliseconds = 0;
      cudaEventElapsedTime(&milliseconds, start, stop);
      return milliseconds * 1e6;
    });
  }

  double loop_ns(const Chain& chain, int calls) const {
    return median_of(3, [&] {
      const auto began = std::chrono::steady_clock::now();
      for (int call = 0; call < calls; ++call) chain.launch(stream);
      cudaDeviceSynchronize();
      const std::chrono::duration<double, std::nano> took =
          std::chrono::steady_clock::now() - began;
      return took.count() / calls;
    });
  }
};

}  // namespace

// The events' own cost is what they read around an empty kernel, less that kernel's time. Nothing
// but a trace can tell those apart, so the first line is for 0 kernels, and gives that reading.
int main(int count, char** arguments) {
  const Timer timer;
  const auto empty = [&] { nothing<<<1, 1, 0, timer.stream>>>(); };
  std::printf("0 0 %.0f %.0f 0\n", timer.held_ns(true, empty), timer.held_ns(false, empty));
  for (const bool as_graph : {false, true}) {
    for (int i = 1; i < count; ++i) {
      const int kernels = std::stoi(arguments[i]);
      const Chain chain(kernels, as_graph, timer.done);
      const auto launch = [&] { chain.launch(timer.stream); };
      std::printf("%d %d %.0f %.0f %.0f\n", kernels, as_graph ? 1 : 0, timer.held_ns(true, launch),
                  timer.held_ns(false, launch), timer.loop_ns(chain, 5 + 2000 / kernels));
    }
  }
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
