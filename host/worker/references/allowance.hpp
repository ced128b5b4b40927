// How many times its noise a result may be off, when the plugin states no tolerance.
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

// `multiple` is the plugin's, or 0. docs/tolerances.md explains the rule.
device::Tolerance allowance(const device::References& references, const NoiseEstimate& noise,
                            const Arithmetic& arithmetic, double multiple);

}  // namespace gpuhost::worker
