// How much error a comparison on the device allows, when the plugin states no tolerance.
#pragma once

#include <cstdint>
#include <optional>

#include "core/element_types.hpp"

namespace gpuhost::worker {

// Of an array's errors, in the ulps of device::Comparison.
struct ErrorLevel {
  double largest = 0, rms = 0;
};

// What is known of the arithmetic behind a case's results.
struct Arithmetic {
  double terms = 0;             // products added for each element; 0 if no FLOPs are declared
  double tensor_core_loss = 0;  // as a share of an element's size
};

struct AllowanceBasis {
  ElementType result, truth;  // float types
  std::uint64_t count = 1;
  std::optional<ErrorLevel> yardstick;
  double multiple = 0;  // of the yardstick's error; 0 for the default
  Arithmetic arithmetic;
};

// docs/tolerances.md gives the rule.
ErrorLevel allowance(const AllowanceBasis& basis);

}  // namespace gpuhost::worker
