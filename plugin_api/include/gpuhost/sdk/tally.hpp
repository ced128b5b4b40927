// One thread's share of an element-wise check on the CPU.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <type_traits>

#include "gpuhost/sdk/mismatch.hpp"
#include "gpuhost/sdk/tolerance.hpp"

namespace gpuhost {

// The largest errors among the elements of a check that passed.
struct Errors {
  double absolute = 0;
  double relative = 0;
};

namespace detail {

template <class T>
class Tally {
 public:
  Tally(const Tolerance& tolerance, const Arithmetic& arithmetic)
      : tolerance_(tolerance), arithmetic_(arithmetic) {}

  template <class Expected>
  void compare(std::size_t index, const T& got, const Expected& expected) {
    if constexpr (std::is_integral_v<T>) {
      static_assert(std::is_integral_v<Expected>, "an integer output needs an integer reference");
      // Poison is no valid bool, so one is read as a byte.
      using Whole = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
      const auto value = same_bits<Whole>(got), wanted = same_bits<Whole>(static_cast<T>(expected));
      if (value != wanted) compare_unequal(index, value, wanted);
    } else {
      const double value = to_double(got);
      if constexpr (std::is_arithmetic_v<Expected>) {
        const auto wanted = static_cast<double>(expected);
        if (is_finite(wanted)) largest_number_ = std::max(largest_number_, std::fabs(wanted));
        if (is_finite(value) && is_finite(wanted) && value == wanted) return;
      }
      compare_float(index, value, bound<T>(expected, tolerance_, arithmetic_));
    }
  }

  // Adds the tally of later elements.
  void add(const Tally& later) {
    if (mismatch.differ == 0) mismatch.first = later.mismatch.first;
    if (later.worst_ > worst_) mismatch.worst = later.mismatch.worst;
    mismatch.differ += later.mismatch.differ;
    worst_ = std::max(worst_, later.worst_);
    largest_number_ = std::max(largest_number_, later.largest_number_);
    errors.absolute = std::max(errors.absolute, later.errors.absolute);
    errors.relative = std::max(errors.relative, later.errors.relative);
    used = std::max(used, later.used);
  }

  // Whether the elements that differ from plain numbers are off by no more than a sum's rounding:
  // 1,024 ulps of the largest, or 2 in a 16-bit type, whose sum is rounded only once. It decides
  // only whether the message suggests a Sum.
  bool may_be_a_sum() const {
    if constexpr (std::is_integral_v<T>) {
      return false;
    } else {
      const bool is_exact = tolerance_.ulps + tolerance_.relative + tolerance_.absolute == 0;
      return !is_exact && sizeof(T) > 1 &&
             worst_ <= (sizeof(T) < 4 ? 2 : 1024) * ulp<T>(largest_number_) && largest_number_ > 0;
    }
  }

  Mismatch mismatch;
  Errors errors;
  double used = 0;  // the largest share of a tolerance, less the last rounding

 private:
  template <class Whole>
  void compare_unequal(std::size_t index, Whole got, Whole wanted) {
    const auto error = static_cast<double>(static_cast<uint64_t>(std::max(got, wanted)) -
                                           static_cast<uint64_t>(std::min(got, wanted)));
    if (error > tolerance_.absolute) {
      return refuse(error, [&] {
        return WrongElement{index, std::to_string(got), std::to_string(wanted),
                            show(tolerance_.absolute, 3)};
      });
    }
    errors.absolute = std::max(errors.absolute, error);
    used = std::max(used, error / tolerance_.absolute);
  }

  void compare_float(std::size_t index, double got, const Bound& wanted) {
    const auto value = static_cast<double>(wanted.value);
    const bool either_nan = is_nan(got) || is_nan(value);
    if (either_nan ? is_nan(got) && is_nan(value) : got == value) return;
    double near = got, target = value;
    if (!either_nan && is_finite(value)) allow_overflow(near, target, Element<T>::format);
    const bool finite = is_finite(near) && is_finite(target) && !is_nan(wanted.slack);
    const auto error =
        static_cast<double>(std::fabs(near - (target == value ? wanted.value : target)));
    const double allowed = wanted.rounding + wanted.slack;
    if (finite && error <= allowed) {
      errors.absolute = std::max(errors.absolute, error);
      if (value != 0) errors.relative = std::max(errors.relative, error / std::fabs(value));
      if (wanted.slack > 0) used = std::max(used, (error - wanted.rounding) / wanted.slack);
      return;
    }
    const bool plain = finite && is_finite(got);
    refuse(plain ? error : std::numeric_limits<double>::max(), [&] {
      const int digits = sizeof(T) == sizeof(double) ? 17 : 9;
      return WrongElement{index, show(got, digits), show(value, digits),
                          plain ? show(allowed, 3) : ""};
    });
  }

  template <class Describe>
  void refuse(double error, const Describe& describe) {
    if (mismatch.differ++ == 0) mismatch.first = describe();
    if (error <= worst_) return;
    worst_ = error;
    mismatch.worst = describe();
  }

  Tolerance tolerance_;
  Arithmetic arithmetic_;
  double worst_ = -1;          // the error of mismatch.worst
  double largest_number_ = 0;  // of the references that bring no bound of their own
};

}  // namespace detail
}  // namespace gpuhost
