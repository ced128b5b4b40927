// What an experiment's verify() is given: comparisons that say where and how far a result is off.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "gpuhost/sdk/buffers.hpp"
#include "gpuhost/sdk/host.hpp"
#include "gpuhost/sdk/tolerance.hpp"

namespace gpuhost {

// The largest errors among the elements of a check that passed.
struct Errors {
  double absolute = 0;
  double relative = 0;
};

namespace detail {

inline std::string show(double value, int digits) {
  char text[40];
  std::snprintf(text, sizeof text, "%.*g", digits, value);
  return text;
}

// One thread's share of a check.
template <class T>
struct Tally {
  std::size_t differ = 0, first = 0;
  std::string detail;
  Errors errors;

  template <class Expected>
  void compare(std::size_t index, const T& got, const Expected& expected,
               const Tolerance& allowed) {
    if constexpr (std::is_integral_v<T>) {
      static_assert(std::is_integral_v<Expected>, "an integer output needs an integer reference");
      const auto wanted = static_cast<T>(expected);
      if (got != wanted) compare_unequal(index, got, wanted, allowed.absolute);
    } else {
      const double value = to_double(got);
      if constexpr (std::is_arithmetic_v<Expected>) {
        const auto wanted = static_cast<double>(expected);
        if (is_finite(value) && is_finite(wanted) && value == wanted) return;
      }
      compare_float(index, value, bound<T>(expected, allowed));
    }
  }

 private:
  void compare_unequal(std::size_t index, T got, T wanted, double allowed) {
    const auto error = static_cast<double>(static_cast<uint64_t>(std::max(got, wanted)) -
                                           static_cast<uint64_t>(std::min(got, wanted)));
    if (error <= allowed) {
      errors.absolute = std::max(errors.absolute, error);
    } else if (differ++ == 0) {
      first = index;
      detail = "got " + std::to_string(got) + ", expected " + std::to_string(wanted) +
               " (tolerance " + show(allowed, 3) + ")";
    }
  }

  void compare_float(std::size_t index, double got, const Approx& wanted) {
    const auto value = static_cast<double>(wanted.value);
    const bool either_nan = is_nan(got) || is_nan(value);
    if (either_nan ? is_nan(got) && is_nan(value) : got == value) return;
    const auto error = static_cast<double>(std::fabs(got - wanted.value));
    if (is_finite(got) && is_finite(value) && !is_nan(wanted.tolerance) &&
        error <= wanted.tolerance) {
      errors.absolute = std::max(errors.absolute, error);
      if (value != 0) errors.relative = std::max(errors.relative, error / std::fabs(value));
    } else if (differ++ == 0) {
      const int digits = sizeof(T) == sizeof(double) ? 17 : 9;
      first = index;
      detail = "got " + show(got, digits) + ", expected " + show(value, digits) + " (tolerance " +
               show(wanted.tolerance, 3) + ")";
    }
  }
};

}  // namespace detail

class Check : public Host {
 public:
  using Host::Host;

  // Compares each element with expected(index), which is called from several threads. It returns
  // a number, compared within `tolerance`; or a Sum or an Approx, which bring their own.
  template <class T, class Reference>
  Errors each(const Buffer<T>& output, const Reference& expected, Tolerance tolerance = ulps(4)) {
    return each(output.name(), output.host(), expected, tolerance);
  }

  // The same for results that are not in a lent buffer, or fill only part of one.
  template <class T, class Reference>
  Errors each(const std::string& name, const std::vector<T>& got, const Reference& expected,
              Tolerance tolerance = ulps(4)) {
    return each(name, View<T>(got.data(), got.size()), expected, tolerance);
  }
  template <class T, class Reference>
  Errors each(const std::string& name, View<T> got, const Reference& expected,
              Tolerance tolerance = ulps(4)) {
    const std::size_t grain = std::max<std::size_t>(got.size() / (8 * device().host_threads), 256);
    std::vector<detail::Tally<T>> tallies(got.size() / grain + 1);
    parallel_for(got.size(), grain, [&](std::size_t first, std::size_t last) {
      detail::Tally<T> tally;
      for (std::size_t i = first; i < last; ++i) tally.compare(i, got[i], expected(i), tolerance);
      tallies[first / grain] = std::move(tally);
    });
    ++checks_;
    return conclude(name, got.size(), tallies);
  }

  // Like each, for an output too large to hold twice. expected(first, count, values) fills in one
  // piece of the reference, usually with the help of an input's copy().
  template <class T, class Reference>
  Errors each_piece(const Buffer<T>& output, const Reference& expected,
                    Tolerance tolerance = ulps(4)) {
    constexpr std::size_t grain = (1 << 20) / sizeof(T);
    std::vector<detail::Tally<T>> tallies(output.size() / grain + 1);
    parallel_for(output.size(), grain, [&](std::size_t first, std::size_t last) {
      std::vector<T> got(last - first), wanted(last - first);
      output.copy(first, got.size(), got.data());
      expected(first, wanted.size(), wanted.data());
      if (std::memcmp(got.data(), wanted.data(), got.size() * sizeof(T)) == 0) return;
      detail::Tally<T> tally;
      for (std::size_t i = 0; i < got.size(); ++i) {
        tally.compare(first + i, got[i], wanted[i], tolerance);
      }
      tallies[first / grain] = std::move(tally);
    });
    ++checks_;
    return conclude(output.name(), output.size(), tallies);
  }

  // For a property that no element-wise comparison expresses.
  void that(bool holds, const std::string& otherwise) {
    ++checks_;
    if (!holds) throw Failure(GPUHOST_WRONG, otherwise);
  }

  // The std::vector that compute() returns, computed once for all the variants that have the same
  // parameters and inputs. The view is valid until verify() returns.
  template <class Compute>
  auto reference(const char* key, const Compute& compute) const {
    using Value = typename decltype(compute())::value_type;
    static_assert(std::is_trivially_copyable_v<Value>, "a reference is stored as plain bytes");
    uint64_t bytes = 0;
    const void* stored = abi()->recall(abi(), key, &bytes);
    if (stored == nullptr) {
      const auto values = compute();
      abi()->remember(abi(), key, values.data(), values.size() * sizeof(Value));
      stored = abi()->recall(abi(), key, &bytes);
      if (stored == nullptr) throw Failure(GPUHOST_ERROR, "cannot store the reference");
    }
    return View<Value>(static_cast<const Value*>(stored), bytes / sizeof(Value));
  }

  // How many checks were made.
  int count() const { return checks_; }

 private:
  template <class T>
  static Errors conclude(const std::string& name, std::size_t size,
                         const std::vector<detail::Tally<T>>& tallies) {
    Errors errors;
    std::size_t differ = 0;
    std::string first;
    for (const auto& tally : tallies) {
      if (differ == 0 && tally.differ != 0) {
        first = name + "[" + std::to_string(tally.first) + "]: " + tally.detail;
      }
      differ += tally.differ;
      errors.absolute = std::max(errors.absolute, tally.errors.absolute);
      errors.relative = std::max(errors.relative, tally.errors.relative);
    }
    if (differ == 0) return errors;
    if (size > 1) {
      first += "; " + std::to_string(differ) + " of " + std::to_string(size) + " differ";
    }
    throw Failure(GPUHOST_WRONG, first);
  }

  int checks_ = 0;
};

}  // namespace gpuhost
