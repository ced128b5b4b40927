// How many times its noise a result may be off, when the plugin states no tolerance.
//
// Errors are counted in roundings, each at the size of an element's terms (comparing/noise.hpp).
// The truth is the reference's best answer, and the yardstick its answer in the result's own type.
// Two tests must pass:
//
// - The RMS error sees a small error in many elements. A result of 16 or 8 bits is allowed 3
//   roundings, or 3 times the reference's own error. A wider one is allowed a sum in any order, or
//   4 times the reference's own error.
// - The worst element sees a large error in a few. It is allowed `outlier` times as much, at its
//   own size or its row's. Holding each element to its own noise would refuse flash attention's
//   gradients, and a GELU that is written in steps.
#pragma once

#include "worker/references/noise_estimate.hpp"

namespace gpuhost::worker {

// What is known of the arithmetic behind a case's results.
struct Arithmetic {
  double terms = 0;             // products added for each element; 0 if that is not known
  double tensor_core_loss = 0;  // as a share of an element's size
  double longest_input = 0;     // in elements
  int digits = 53;              // of the narrowest float type in it, but for those of 8 bits
};

// Those of a type that is float or TF32, and not of 8 bits; and otherwise of f64.
int digits_of(std::uint32_t type);

// `multiple` is the plugin's, or 0.
device::Tolerance allowance(const device::References& references, const NoiseEstimate& noise,
                            const Arithmetic& arithmetic, double multiple);

}  // namespace gpuhost::worker
