// How far a result may be from its reference.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "gpuhost/sdk/elements.hpp"

namespace gpuhost {

// The allowances add up, on top of rounding to the result's type. An integer result is given the
// absolute allowance alone. An ulp is one step of the result's type.
//
// exact() suits copies, permutations and maxima; ulps(), a few operations that cannot cancel; and
// within(), fast approximations such as __expf. For anything that adds, use a Sum.
struct Tolerance {
  double ulps = 0;
  double relative = 0;
  double absolute = 0;
};
inline Tolerance exact() { return {}; }
inline Tolerance ulps(double count) { return {count, 0, 0}; }
inline Tolerance within(double relative, double absolute = 0) { return {0, relative, absolute}; }

// For a comparison on the device: the RMS error may be `multiple` roundings, or that many times the
// reference's own error. 0 leaves it to the host.
struct Yardsticks {
  double multiple = 0;
};
inline Yardsticks yardsticks(double multiple) { return {multiple}; }

namespace detail {

// The default of Check::each. Four steps of an 8-bit float would be half of its value.
template <class T>
Tolerance usual_tolerance() {
  return ulps(is_narrow_float<T> && sizeof(T) == 1 ? 0.25 : 4);
}

// What is known of how a launch multiplies and adds.
struct Arithmetic {
  uint32_t operands = 0;            // their type, if it was declared
  uint32_t compute_capability = 0;  // 0 on the CPU
};

}  // namespace detail

// A reference with an error bound of its own.
struct Approx {
  long double value;
  double tolerance;
};

// A reference for a sum, which learns from its terms how much rounding can change it.
//
// A Sum of n terms allows 2(sqrt(n) + 1) rounding errors, at the size of the largest partial sum
// that another order of addition is likely to reach. So serial, tree, strided and atomic orders all
// pass. A 16-bit or 8-bit output is taken to accumulate in float; if not, return in<__half>() or
// the like. tensor_core_loss() is added if the factors are 16-bit or 8-bit floats, if a GPU
// variant's output is, or if Setup::flops names such a type or TF32.
//
// No such bound can see one term missing from millions. Whole numbers can: while their partial sums
// fit the type, the allowance is zero. So fill long sums with nonzero_integers().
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

  template <class Term, class = std::enable_if_t<detail::is_narrow_float<Term>>>
  Sum& operator+=(const Term& term) {
    return *this += widen(term);
  }

  // Appends the terms of another part, so that parts can be summed in parallel.
  Sum& operator+=(const Sum& later) {
    highest_ = std::max(highest_, std::fabs(static_cast<double>(value_)) + later.highest_);
    value_ += later.value_;
    magnitude_ += later.magnitude_;
    squares_ += later.squares_;
    whole_ = whole_ && later.whole_;
    count_ += later.count_;
    operands_ = std::max(operands_, later.operands_);
    return *this;
  }

  Sum& add_product(long double a, long double b) { return *this += a * b; }
  // Narrow factors may have gone through tensor cores, which is then allowed for.
  template <class A, class B,
            class = std::enable_if_t<detail::is_narrow_float<A> || detail::is_narrow_float<B>>>
  Sum& add_product(const A& a, const B& b) {
    operands_ = Element<std::conditional_t<detail::is_narrow_float<A>, A, B>>::type;
    return *this += widen(a) * widen(b);
  }

  long double value() const { return value_; }

  // The sum, with the error allowed to a kernel that adds in type T, in any sensible order.
  //
  // Each addition errs by at most half an ulp of a partial sum, in either direction, so the errors
  // grow with the root of the count. The worst-case bound, linear in the count, would accept zero
  // for a long sum. Whole numbers whose partial sums fit in T are added with no error at all.
  template <class T>
  Approx in(const detail::Arithmetic& arithmetic = {}) const {
    const auto loss = [&](double terms) {
      const uint32_t capability = arithmetic.compute_capability;
      return std::max(detail::tensor_core_loss(operands_, terms, capability),
                      detail::tensor_core_loss(arithmetic.operands, terms, capability));
    };
    const double limit = std::ldexp(1.0, Element<T>::digits), terms = static_cast<double>(count_);
    if (whole_ && loss(0) == 0 && largest_partial(8) < limit) return {value_, 0};
    const double partial = largest_partial(2);
    return {value_, 2 * (std::sqrt(terms) + 1) * rounding<T>(partial) + loss(terms) * partial};
  }

  // The sum, with the error possible in any order at all. For long runs of equal or regular terms
  // that one thread adds up, whose roundings all lean the same way. It allows n roundings, which
  // for a long sum is loose enough to accept zero.
  template <class T>
  Approx at_worst() const {
    return {value_, static_cast<double>(count_) * rounding<T>(magnitude_)};
  }

 private:
  template <class Term>
  static long double widen(const Term& term) {
    if constexpr (detail::is_narrow_float<Term>) {
      return to_double(term);
    } else {
      return static_cast<long double>(term);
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
  uint32_t operands_ = 0;  // the type of narrow factors
  bool whole_ = true;
};

namespace detail {

struct Bound {
  long double value;
  double rounding;  // to the output's type, which any result is allowed
  double slack;     // beyond that
};

// What an output of float type T is compared with.
template <class T, class Expected>
Bound bound(const Expected& expected, const Tolerance& tolerance, Arithmetic arithmetic) {
  constexpr bool narrow = sizeof(T) < sizeof(float);
  if constexpr (std::is_same_v<Expected, Approx>) {
    // Narrow results are taken to be computed in float, and rounded once at the end.
    const double last = narrow ? ulp<T>(static_cast<double>(expected.value)) / 2 : 0;
    return {expected.value, last, expected.tolerance};
  } else if constexpr (std::is_same_v<Expected, Sum>) {
    const bool on_gpu = arithmetic.compute_capability != 0;
    if (narrow && on_gpu && arithmetic.operands == 0) arithmetic.operands = GPUHOST_F16;
    using Accumulator = std::conditional_t<narrow, float, T>;
    return bound<T>(expected.template in<Accumulator>(arithmetic), tolerance, arithmetic);
  } else {
    const double value = to_double(expected), step = ulp<T>(value);
    return {value, std::is_same_v<Expected, T> ? 0 : step / 2,
            tolerance.ulps * step + tolerance.relative * std::fabs(value) + tolerance.absolute};
  }
}

}  // namespace detail
}  // namespace gpuhost
