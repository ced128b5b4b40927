// Timing part of a kernel from inside it, for figures such as cycles for each load.
#pragma once

#include <cstdint>

#include "gpuhost/plugin.hpp"

namespace parts {

// The clock that all multiprocessors share. It ticks every 32 ns on Hopper, and about every
// microsecond on earlier cards.
__device__ inline uint64_t device_ns() {
  uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time) : : "memory");
  return time;
}

__device__ inline uint64_t device_cycles() {
  uint64_t cycles = 0;
  asm volatile("mov.u64 %0, %%clock64;" : "=l"(cycles) : : "memory");
  return cycles;
}

// Starts when it is made, which should be before the multiprocessor is busy.
class Stopwatch {
 public:
  __device__ Stopwatch() : ns_(device_ns()), cycles_(device_cycles()) {}

  // `elapsed` is the data() of an Elapsed. One thread should call this.
  __device__ void read(uint64_t* elapsed) const {
    // On a busy multiprocessor a warp can wait long for its turn between reading the two clocks.
    uint64_t ns = 0, cycles = 0;
    for (int attempt = 0; attempt < 16; ++attempt) {
      cycles = device_cycles();
      ns = device_ns();
      if (device_cycles() - cycles < 500) break;
    }
    elapsed[0] = ns - ns_;
    elapsed[1] = cycles - cycles_;
  }

 private:
  uint64_t ns_, cycles_;
};

struct Reading {
  double ns, cycles;

  // Whether it spans enough ticks to give the clock's rate.
  bool tells_clock() const { return ns >= 10'000; }
  double hertz() const { return cycles / ns * 1e9; }
};

// Where a kernel leaves a Stopwatch's reading, for observe().
class Elapsed : public gpuhost::Measurement<uint64_t> {
 public:
  Elapsed(const gpuhost::Setup& setup, const char* name) : Measurement(setup, name, 2) {}

  Reading reading() const {
    const auto both = host();
    return {static_cast<double>(both[0]), static_cast<double>(both[1])};
  }
};

}  // namespace parts
