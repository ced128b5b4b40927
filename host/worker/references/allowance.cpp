#include "worker/references/allowance.hpp"

#include <algorithm>
#include <cmath>

#include "device/deviation.hpp"

namespace gpuhost::worker {
namespace {

// One rounding has an RMS error of 1/√12 ulp, and a few may meet in one element. Where nothing was
// measured there may be more: attention that stores its scores in 16 bits reaches 9 ulps.
constexpr ErrorLevel least_yardstick{1.5, 0.2887}, assumed_yardstick{4, 0.2887};

ErrorLevel operator*(double factor, const ErrorLevel& level) {
  return {factor * level.largest, factor * level.rms};
}

ErrorLevel greater(const ErrorLevel& a, const ErrorLevel& b) {
  return {std::max(a.largest, b.largest), std::max(a.rms, b.rms)};
}

ErrorLevel lesser(const ErrorLevel& a, const ErrorLevel& b) {
  return {std::min(a.largest, b.largest), std::min(a.rms, b.rms)};
}

// Narrow results are dominated by their last rounding. Wide ones carry the error of their sums,
// which depends on the order: adding in turn errs by √terms / 6 ulps, some 20 times what a tree
// does.
ErrorLevel for_rounding(const AllowanceBasis& basis) {
  const ErrorLevel yardstick = basis.yardstick ? greater(*basis.yardstick, least_yardstick)
                               : basis.result.bytes == 1 ? least_yardstick
                                                         : assumed_yardstick;
  if (basis.multiple > 0) return basis.multiple * yardstick;
  if (basis.result.bytes < 4) return 3 * yardstick;
  const ErrorLevel any_order =
      std::max(256.0, 2 * std::sqrt(basis.arithmetic.terms)) * assumed_yardstick;
  return basis.yardstick ? greater(4 * yardstick, lesser(64 * yardstick, any_order)) : any_order;
}

}  // namespace

ErrorLevel allowance(const AllowanceBasis& basis) {
  ErrorLevel allowed = for_rounding(basis);
  if (basis.yardstick && basis.truth.code == basis.result.code) {
    // Such a yardstick shares some of the truth's own error, and so shows less than it has.
    AllowanceBasis unmeasured = basis;
    unmeasured.yardstick.reset();
    allowed = greater(allowed, for_rounding(unmeasured));
  }
  const int digits = device::counting_format(basis.result).digits;
  if (basis.truth.bytes == 1) {
    // A value near a tie may rightly round the other way, though few are so near.
    allowed = {allowed.largest + std::ldexp(0.5, digits - basis.truth.format().digits),
               2 * allowed.rms};
  }
  const double loss = std::ldexp(basis.arithmetic.tensor_core_loss, digits - 1);
  const double largest = std::hypot(allowed.largest, 4 * loss);
  // The RMS of a few errors may be that of the largest.
  return {largest,
          std::hypot(allowed.rms, loss, largest / std::sqrt(static_cast<double>(basis.count)))};
}

}  // namespace gpuhost::worker
