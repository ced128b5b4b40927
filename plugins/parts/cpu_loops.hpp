// Loops for CPU baselines: on all cores, and as wide as the processor allows.
#pragma once

#include <algorithm>
#include <cstddef>

#include "gpuhost/plugin.hpp"

namespace parts {

// With fewer elements than this, waking the other cores takes longer than the work.
inline constexpr std::size_t least_parallel_elements = std::size_t{1} << 18;

inline constexpr std::size_t divide_up(std::size_t count, std::size_t size) {
  return (count + size - 1) / size;
}

#ifdef __x86_64__
template <class Body>
__attribute__((target("avx2,fma"), flatten)) void with_avx2(const Body& body) {
  body();
}
#endif

// Runs body(), compiled for AVX2 where the processor has it. Other architectures have their vector
// instructions in the baseline.
template <class Body>
void vectorized(const Body& body) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2(body);
#endif
  body();
}

// Calls body(first, last), vectorized, for runs of `grain` indices below `count`. It stays on this
// thread when the whole job touches few `elements`.
template <class Body>
void for_each_run(const gpuhost::Host& host, std::size_t elements, std::size_t count,
                  std::size_t grain, const Body& body) {
  const auto run = [&](std::size_t first, std::size_t last) {
    vectorized([&] { body(first, last); });
  };
  if (elements >= least_parallel_elements) return host.parallel_for(count, grain, run);
  for (std::size_t first = 0; first < count; first += grain) {
    run(first, std::min(count, first + grain));
  }
}

// The sum of term(i) for each i below `count`. A compiler may not reorder floating-point additions,
// so the independent sums that fill its vectors are spelled out.
template <class T, class Term>
T sum_in_lanes(std::size_t count, const Term& term) {
  constexpr std::size_t lanes = 128 / sizeof(T);
  T sums[lanes] = {};
  const std::size_t whole = count - count % lanes;
  for (std::size_t i = 0; i < whole; i += lanes) {
    for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += term(i + lane);
  }
  T total = 0;
  for (const T sum : sums) total += sum;
  for (std::size_t i = whole; i < count; ++i) total += term(i);
  return total;
}

}  // namespace parts
