// One more run of a reference, on inputs that are changed to show what rounding does to it.
#pragma once

#include <compare>
#include <cstdint>

#include "worker/buffers/buffer.hpp"

namespace gpuhost::worker {

// Results that want equal probes share a run, and the least is run first.
struct Probe {
  enum class Kind { noise, tf32, line, signs, jump };
  Kind kind = Kind::noise;
  std::uint64_t number = 0;  // of its random shifts,
  int factor = 1;            // which are multiplied by this
  double amplitude = 0;      // the largest, as a share of the power of two below a value

  auto operator<=>(const Probe&) const = default;
};

// What a probe gave.
struct Run {
  const Buffer* values = nullptr;  // null if the reference failed on those inputs
  double jitter = 0;               // the RMS of the inputs' shifts, as a share of their size
};

// The amplitude that moves a result, in arithmetic of so many digits, by about twice its allowance.
double amplitude_for(int digits);

// Changes an array as the probe says. Arrays with one `key` change alike. Returns Run::jitter.
double jitter_array(device::Memory& memory, device::Region array, const ElementType& type,
                    const Probe& probe, std::uint64_t key);

}  // namespace gpuhost::worker
