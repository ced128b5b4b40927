// How far a result may be from its reference.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "gpuhost/sdk/elements.hpp"

namespace gpuhost {

// The allowances add up. With none, the result must equal the reference rounded to its type.
// An integer result is given the absolute allowance alone.
struct Tolerance {
  double ulps = 0;
  double relative = 0;
  double absolute = 0;
};
inline Tolerance exact() { return {}; }
inline Tolerance ulps(double count) { return {count, 0, 0}; }
inline Tolerance within(double relative, double absolute = 0) { return {0, relative, absolute}; }

// A reference with an error bound of its own.
struct Approx {
  long double value;
  double tolerance;
};

// A reference for a sum, which learns from its terms how much rounding can change it.
class Sum {
 public:
  Sum() = default;
  // Sum{a * x, y}: the sum of a few terms, of any element type.
  template <class First, class Second, class... Rest>
  Sum(const First& first, const Second& second, const Rest&... rest) {
    *this += widen(first);
    ((*this += widen(second)), ..., (*this += widen(rest)));
  }

  Sum& operator+=(long double term) {
    const auto near = static_cast<double>(term);
    value_ += term;
    magnitude_ += std::fabs(near);
    squares_ += near * near;
    highest_ = std::max(highest_, std::fabs(static_cast<double>(value_)));
    whole_ = whole_ && std::fabs(near) < 0x1p53 &&
             near == static_cast<double>(static_cast<int64_t>(near));
    ++count_;
    return *this;
  }

  // Appends the terms of another part, so that parts can be summed in parallel.
  Sum& operator+=(const Sum& later) {
    highest_ = std::max(highest_, std::fabs(static_cast<double>(value_)) + later.highest_);
    value_ += later.value_;
    magnitude_ += later.magnitude_;
    squares_ += later.squares_;
    whole_ = whole_ && later.whole_;
    count_ += later.count_;
    return *this;
  }

  Sum& add_product(long double a, long double b) { return *this += a * b; }

  long double value() const { return value_; }

  // The sum, with the error allowed to a kernel that adds in type T, in any sensible order.
  //
  // Each addition errs by at most half an ulp of a partial sum, in either direction, so the errors
  // grow with the root of the count. The worst-case bound, linear in the count, would accept zero
  // for a long sum. Whole numbers whose partial sums fit in T are added with no error at all.
  template <class T>
  Approx in() const {
    const double limit = std::ldexp(1.0, Element<T>::digits);
    if (whole_ && largest_partial(8) < limit) return {value_, 0};
    const double steps = std::sqrt(static_cast<double>(count_)) + 1;
    return {value_, 2 * steps * rounding<T>(largest_partial(2))};
  }

  // The sum, with the error possible in any order at all. For long runs of equal or regular terms
  // that one thread adds up, whose roundings all lean the same way.
  template <class T>
  Approx at_worst() const {
    return {value_, static_cast<double>(count_) * rounding<T>(magnitude_)};
  }

 private:
  template <class Term>
  static long double widen(const Term& term) {
    if constexpr (std::is_arithmetic_v<Term>) {
      return static_cast<long double>(term);
    } else {
      return to_double(term);
    }
  }

  // The most that one rounding to T changes a value of this size, underflow included.
  template <class T>
  static double rounding(double size) {
    constexpr double unit = 1.0 / static_cast<double>(uint64_t{1} << Element<T>::digits);
    return size == 0 ? 0 : std::max(size * unit, ulp<T>(0));
  }

  // In another order, partial sums stray from ours by a few standard deviations.
  double largest_partial(double deviations) const {
    return std::min(magnitude_, highest_ + deviations * std::sqrt(squares_));
  }

  long double value_ = 0;
  double magnitude_ = 0, squares_ = 0, highest_ = 0;
  uint64_t count_ = 0;
  bool whole_ = true;
};

namespace detail {

// What an output of float type T is compared with.
template <class T, class Expected>
Approx bound(const Expected& expected, const Tolerance& tolerance) {
  constexpr bool narrow = sizeof(T) < sizeof(float);
  if constexpr (std::is_same_v<Expected, Approx>) {
    // Half-precision results are taken to be computed in float, and rounded once at the end.
    const double last = narrow ? ulp<T>(static_cast<double>(expected.value)) / 2 : 0;
    return {expected.value, expected.tolerance + last};
  } else if constexpr (std::is_same_v<Expected, Sum>) {
    return bound<T>(expected.template in<std::conditional_t<narrow, float, T>>(), tolerance);
  } else {
    const double value = to_double(expected);
    const double steps = tolerance.ulps + (std::is_same_v<Expected, T> ? 0 : 0.5);
    return {value, (steps == 0 ? 0 : steps * ulp<T>(value)) +
                       tolerance.relative * std::fabs(value) + tolerance.absolute};
  }
}

}  // namespace detail
}  // namespace gpuhost
