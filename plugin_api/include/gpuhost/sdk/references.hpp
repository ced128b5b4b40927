// References in the device's memory: borrowing them from the host, and filling those that are new.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "gpuhost/sdk/buffers.hpp"
#include "gpuhost/sdk/host.hpp"
#include "gpuhost/sdk/tolerance.hpp"

namespace gpuhost::detail {

using Handles = std::vector<const gpuhost_buffer*>;

// When a service fails, the host knows why.
template <class Pointer>
Pointer served(Pointer answer) {
  if (answer == nullptr) throw Failure(GPUHOST_ERROR, "a service failed");
  return answer;
}

template <class T>
std::tuple<const Buffer<T>&> tied(const Buffer<T>& result) {
  return {result};
}
template <class... Results>
std::tuple<Results...> tied(const std::tuple<Results...>& results) {
  return results;
}

template <class Results>
Handles handles_of(const Results& results) {
  return std::apply([](const auto&... result) { return Handles{result.abi()...}; }, tied(results));
}

// One for each lambda's type, so that its address can be the key of that lambda's reference.
template <class Compute>
inline char lambda_mark = 0;

// Calls `compute` with a reference of each of the types, unless the host has them all.
template <class... Types, class Compute, std::size_t... index>
Handles fill_references(const Host& host, const Handles& results, const Compute& compute,
                        std::index_sequence<index...>) {
  std::string key = std::to_string(reinterpret_cast<std::uintptr_t>(&lambda_mark<Compute>));
  ((key += type_name<Types>()), ...);
  int32_t is_new[sizeof...(Types)] = {};
  Handles references{served(host.abi()->reference(host.abi(), results[index], key.c_str(),
                                                  Element<Types>::type, &is_new[index]))...};
  if (((is_new[index] != 0) || ...)) {
    compute(static_cast<Types*>(references[index]->data)...);
    require_launched(host, "the reference");
  }
  return references;
}

template <class... Types, class Results, class Compute>
Handles compute_as(const Host& host, const Results& results, const Compute& compute) {
  static_assert(sizeof...(Types) == std::tuple_size_v<decltype(tied(results))>,
                "a reference takes one pointer for each result");
  return fill_references<Types...>(host, handles_of(results), compute,
                                   std::index_sequence_for<Types...>());
}

// In the types that `compute` takes.
template <class Results, class Compute, class Result, class... Types>
Handles compute_for_signature(const Host& host, const Results& results, const Compute& compute,
                              const std::function<Result(Types*...)>* /*signature*/) {
  return compute_as<Types...>(host, results, compute);
}
template <class Results, class Compute>
Handles compute_references(const Host& host, const Results& results, const Compute& compute) {
  using Signature = decltype(std::function{compute});
  static_assert(!std::is_same_v<Signature, Compute>,
                "references are told apart by their type, so give a lambda and no std::function");
  return compute_for_signature(host, results, compute, static_cast<const Signature*>(nullptr));
}

template <class Result>
using ElementOf = std::remove_pointer_t<decltype(std::declval<Result>().data())>;
template <class T>
using TruthOf = std::conditional_t<std::is_integral_v<T>, T, double>;

template <class Results, class Compute>
Handles compute_truths(const Host& host, const Results& results, const Compute& compute) {
  const auto in_double = [&](const auto&... result) {
    return compute_as<TruthOf<ElementOf<decltype(result)>>...>(host, results, compute);
  };
  return std::apply(in_double, tied(results));
}

template <class Results, class Compute>
Handles compute_yardsticks(const Host& host, const Results& results, const Compute& compute) {
  const auto in_own_types = [&](const auto&... result) {
    return compute_as<ElementOf<decltype(result)>...>(host, results, compute);
  };
  return std::apply(in_own_types, tied(results));
}

inline gpuhost_comparison comparison_within(const Yardsticks& allowed) {
  gpuhost_comparison comparison{};
  comparison.struct_size = sizeof comparison;
  comparison.multiple = allowed.multiple;
  return comparison;
}

inline gpuhost_comparison comparison_within(const Tolerance& allowed) {
  gpuhost_comparison comparison = comparison_within(Yardsticks{});
  comparison.flags = GPUHOST_COMPARE_STATED;
  comparison.ulps = allowed.ulps;
  comparison.relative = allowed.relative;
  comparison.absolute = allowed.absolute;
  return comparison;
}

}  // namespace gpuhost::detail
