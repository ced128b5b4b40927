// The inputs and the check that every variant of the reduction shares.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "../parts/cpu_loops.hpp"
#include "gpuhost/plugin.hpp"
#include "problem.hpp"

#ifdef GPUHOST_WITH_CUDA
#include "whole_sum.cuh"
#endif

namespace reduction {

inline void declare_parameters(gpuhost::Plugin& plugin) {
  plugin.size("n", 1 << 20, "elements");
  plugin.choice("type", {"f32", "i32", "f64"}, "element type; i32 wraps");
  plugin.choice("op", {"sum", "dot"}, "the sum of x, or the dot product of x and y");
  plugin.choice(
      "input", {"random", "ramp", "real"},
      "small non-zero whole numbers, checked exactly; 1, 2, 3, ...; or reals from 0 to 1");
}

// Signed overflow is undefined, so i32 is added as u32, which wraps to the same bits.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint32_t, T>;

// No term of `random` is zero, so a dropped one changes the sum. Its signs cancel, which keeps the
// partial sums of any input that fits in memory below 2^24, where f32 adds whole numbers exactly.
inline gpuhost::Fill fill_for(const std::string& input) {
  if (input == "random") return gpuhost::nonzero_integers(-4, 4);
  return input == "ramp" ? gpuhost::ramp(1) : gpuhost::uniform(0, 1);
}

template <class T>
class Reduction {
 public:
  template <class Variant>
  Reduction(gpuhost::Setup& setup, const Variant& prepare)
      : input_(input_kind(setup)),
        x_(setup, "x", setup.size("n"), fill_for(input_)),
        result_(setup, "result", 1) {
    if (setup.text("op") == "dot") y_.emplace(setup, "y", x_.size(), fill_for(input_));
    const std::size_t arrays = y_ ? 2 : 1;
    setup.bytes(arrays * x_.bytes());
    setup.items(x_.size());
    if constexpr (std::is_floating_point_v<T>) setup.flops<T>(arrays * x_.size());

    using Number = Wrapping<T>;
    launch_ =
        prepare(setup, Problem<Number>{reinterpret_cast<const Number*>(x_.data()),
                                       y_ ? reinterpret_cast<const Number*>(y_->data()) : nullptr,
                                       x_.size(), reinterpret_cast<Number*>(result_.data())});
  }

  void launch(gpuhost::Stream stream) { launch_(stream); }

  void verify(gpuhost::Check& check) {
    const auto expected = check.reference("sum", [&] { return std::vector{reference(check)}; });
    const gpuhost::Errors errors = check.each(result_, [&](std::size_t) { return expected[0]; });
    if (input_ == "real") check.metric("rel_error", errors.relative);
  }

 private:
  static std::string input_kind(const gpuhost::Setup& setup) {
    std::string input = setup.text("input");
    if (std::is_integral_v<T> && input == "real") setup.skip("input \"real\" needs f32 or f64");
    return input;
  }

  // Whole numbers are added as integers: that is exact, and far faster than tracking rounding.
  auto reference(const gpuhost::Check& check) const {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(input_ == "random" ? add_random(check)
                                               : add_up<uint32_t, uint32_t>(check));
    } else if (input_ == "random") {
      return gpuhost::Approx{static_cast<long double>(add_random(check)), 0};
    } else {
      return add_up<gpuhost::Sum, long double>(check).template in<T>();
    }
  }

  int64_t add_random(const gpuhost::Check& check) const {
#ifdef GPUHOST_WITH_CUDA
    if (check.on_gpu() && x_.size() >= parts::least_parallel_elements)
      return whole_sum<T>(check, x_.data(), y_ ? y_->data() : nullptr, x_.size());
#endif
    return add_up<int64_t, int32_t>(check);
  }

  // The inputs pass through the cache a piece at a time, and are never held whole.
  template <class Total, class Term>
  Total add_up(const gpuhost::Host& host) const {
    constexpr std::size_t piece = 1 << 14;
    std::vector<Total> pieces(parts::divide_up(x_.size(), piece));
    host.parallel_for(x_.size(), piece, [&](std::size_t first, std::size_t last) {
      const std::size_t count = last - first;
      T values[piece];
      Total total{};
      x_.copy(first, count, values);
      if (y_) {
        T factors[piece];
        y_->copy(first, count, factors);
        for (std::size_t i = 0; i < count; ++i) {
          total += static_cast<Term>(values[i]) * static_cast<Term>(factors[i]);
        }
      } else {
        for (std::size_t i = 0; i < count; ++i) total += static_cast<Term>(values[i]);
      }
      pieces[first / piece] = total;
    });
    Total total{};
    for (const Total& part : pieces) total += part;
    return total;
  }

  std::string input_;
  gpuhost::Input<T> x_;
  std::optional<gpuhost::Input<T>> y_;
  gpuhost::Output<T> result_;
  Launch launch_;
};

template <class Variant>
gpuhost::Factory with() {
  return gpuhost::by_type<Reduction, int32_t, float, double>("type", Variant{});
}

}  // namespace reduction
