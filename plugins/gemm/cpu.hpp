// The CPU baseline. It widens both matrices, and each core then takes a block of the product whose
// rows of a and b stay in its cache.
#pragma once

#include <algorithm>

#include "../parts/cpu_loops.hpp"
#include "problem.hpp"

namespace gemm {

struct Cpu {
  template <class T>
  Launch operator()(gpuhost::Setup& setup, Problem<T> problem) const {
    using Wide = typename Problem<T>::Accumulator;
    constexpr std::size_t block = 32, most_for_a_core = std::size_t{1} << 31;
    const std::size_t m = problem.m, n = problem.n, k = problem.k, products = m * n * k;
    if (products / setup.device().host_threads > most_for_a_core) {
      setup.skip("the CPU would take minutes to time and check this size");
    }
    Wide* const a = gpuhost::Scratch<Wide>(setup, "wide_a", {m, k}).data();
    Wide* const b = gpuhost::Scratch<Wide>(setup, "wide_b", {n, k}).data();

    const auto multiply_block = [=](std::size_t index, std::size_t /*end*/) {
      const std::size_t across = parts::divide_up(n, block);
      const std::size_t top = index / across * block, left = index % across * block;
      for (std::size_t row = top; row < std::min(top + block, m); ++row) {
        for (std::size_t col = left; col < std::min(left + block, n); ++col) {
          const auto term = [=](std::size_t i) { return a[row * k + i] * b[col * k + i]; };
          problem.c[row * n + col] = typename Problem<T>::Out(parts::sum_in_lanes<Wide>(k, term));
        }
      }
    };
    return [=, host = gpuhost::Host(setup)](gpuhost::Stream) {
      const auto widen = [&](const auto* from, std::size_t count, Wide* to) {
        parts::for_each_run(host, count, count, 1 << 14, [=](std::size_t first, std::size_t last) {
          std::copy(from + first, from + last, to + first);
        });
      };
      widen(problem.a, m * k, a);
      widen(problem.b, n * k, b);
      parts::for_each_run(host, products, parts::divide_up(m, block) * parts::divide_up(n, block),
                          1, multiply_block);
    };
  }
};

}  // namespace gemm
