#include "worker/references/allowance.hpp"

#include <algorithm>
#include <cmath>

namespace gpuhost::worker {
namespace {

// A wide result carries the error of its sums, which depends on their order: adding in turn errs by
// √terms / 2 roundings, some 20 times what a tree does. A yardstick shows when the sums are short.
double for_any_order(const NoiseEstimate& noise, const Arithmetic& arithmetic, bool is_measured) {
  const double roundings = std::max(256.0, 2 * std::sqrt(arithmetic.terms));
  return is_measured ? std::clamp(64 * noise.yardstick_error(), 128.0, roundings) : roundings;
}

// A reference that adds many terms of one sign in turn loses the small ones. That bias is smooth,
// so no probe shows it, and it grows with the terms and not with their root.
double for_biased_truth(const device::References& references, const NoiseEstimate& noise,
                        const Arithmetic& arithmetic) {
  const bool adds_in_turn = references.truth_type.code == references.type.code &&
                            noise.own_error() > std::max(32.0, noise.yardstick_error());
  if (!adds_in_turn || noise.condition() > 0.25) return 0;
  const auto elements = static_cast<double>(noise.survey().written);
  return std::max(arithmetic.terms, arithmetic.longest_input / elements) / 32;
}

}  // namespace

int digits_of(std::uint32_t type) {
  if (type == GPUHOST_TF32) return 11;
  const ElementType* found = find_element_type(type);
  return found != nullptr && found->is_float && found->bytes > 1 ? found->format().digits : 53;
}

device::Tolerance allowance(const device::References& references, const NoiseEstimate& noise,
                            const Arithmetic& arithmetic, double multiple) {
  // A yardstick of the truth's own type shares some of its error, and so shows less than it has.
  const bool is_measured =
      references.yardstick != nullptr && references.truth_type.code != references.type.code;
  const double loss =
      std::ldexp(arithmetic.tensor_core_loss, references.counting_format().digits - 1);
  // Errors have longer tails than a normal distribution: attention that keeps its scores in 16
  // bits reaches 30 roundings. A yardstick shows some of that.
  device::Tolerance tolerance{.loss = loss / device::rounding_in_ulps,
                              .outlier = is_measured ? 8.0 : 12.0};
  if (multiple > 0) {
    tolerance.roundings = tolerance.own_errors = multiple;
  } else if (references.type.bytes < 4) {
    // A narrow result is dominated by its last rounding, and a few may meet in one element.
    tolerance.roundings = tolerance.own_errors = 3;
    // A 16-bit reference may itself be 2% off, and `outlier` times thrice that would hide a fault
    // in a few elements. So the worst element is held to the reference's worst, as the RMS is.
    if (is_measured && noise.worst_error())
      tolerance.most_roundings = tolerance.own_errors * *noise.worst_error();
  } else {
    tolerance.roundings = std::max(for_any_order(noise, arithmetic, is_measured),
                                   for_biased_truth(references, noise, arithmetic));
    tolerance.own_errors = 4;
  }
  return tolerance;
}

}  // namespace gpuhost::worker
