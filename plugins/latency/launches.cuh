// The latency of a launch, from kernels that only count themselves.
#pragma once

#include <chrono>
#include <cstdint>

#include "../parts/stopwatch.cuh"
#include "gpuhost/plugin.hpp"

namespace {

__global__ void count_launch(uint32_t* count, uint64_t* started) {
  if (started != nullptr) *started = parts::device_ns();
  atomicAdd(count, 1);
}

class Launches {
 public:
  explicit Launches(gpuhost::Setup& s)
      : launches_(s.size("launches")), count_(s, "count", 1, gpuhost::constant(0)) {
    s.items(launches_);
  }

  void verify(gpuhost::Check& check) {
    check.each(count_, [this](std::size_t) { return launches_; });
  }

 protected:
  unsigned launches() const { return launches_; }
  void enqueue(cudaStream_t stream, uint64_t* started = nullptr) {
    count_launch<<<1, 1, 0, stream>>>(count_.data(), started);
  }

 private:
  unsigned launches_;
  gpuhost::InOut<uint32_t> count_;
};

// From the start of one kernel to the start of the next, when both are already queued.
class QueuedLaunches : public Launches {
 public:
  explicit QueuedLaunches(gpuhost::Setup& s) : Launches(s), starts_(s, "starts", 2) {}

  void launch(cudaStream_t stream) {
    enqueue(stream, starts_.data());
    for (unsigned i = 2; i < launches(); ++i) enqueue(stream);
    enqueue(stream, starts_.data() + 1);
  }

  void observe(gpuhost::Host& host) {
    const auto starts = starts_.host();
    host.metric("latency", static_cast<double>(starts[1] - starts[0]) / (launches() - 1), "ns");
  }

 private:
  gpuhost::Measurement<uint64_t> starts_;
};

// From the host's call to the return of its wait, by the host's clock.
class AwaitedLaunches : public Launches {
 public:
  using Launches::Launches;

  void launch(cudaStream_t stream) {
    gpuhost::require(cudaStreamSynchronize(stream));
    const auto start = std::chrono::steady_clock::now();
    for (unsigned i = 0; i < launches(); ++i) {
      enqueue(stream);
      gpuhost::require(cudaStreamSynchronize(stream));
    }
    elapsed_ = std::chrono::steady_clock::now() - start;
  }

  void observe(gpuhost::Host& host) { host.metric("latency", elapsed_.count() / launches(), "ns"); }

 private:
  std::chrono::duration<double, std::nano> elapsed_{};
};

}  // namespace
