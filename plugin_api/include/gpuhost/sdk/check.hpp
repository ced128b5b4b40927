// What an experiment's verify() is given: comparisons that say where and how far a result is off.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "gpuhost/sdk/buffers.hpp"
#include "gpuhost/sdk/host.hpp"
#include "gpuhost/sdk/references.hpp"
#include "gpuhost/sdk/tally.hpp"
#include "gpuhost/sdk/tolerance.hpp"

namespace gpuhost {

class Check : public Host {
 public:
  explicit Check(const gpuhost_host* abi, uint32_t flop_type = 0)
      : Host(abi), arithmetic_{flop_type, device().compute_capability} {}

  // ---- On the case's device ----
  //
  // `results` is one buffer, or several in std::tie(). `allowed` is Yardsticks or a Tolerance. By
  // default the host measures what rounding does to each element: see "Comparing on the device" in
  // abi.h. It may then call verify() again with jittered inputs, when only `compute` counts.
  //
  // `compute` is called once for each draw, unless another variant's reference serves. It may use
  // any stream; in a CPU variant it is an ordinary loop. Its memory is the host's, and starts
  // poisoned, or for an InOut as the launch found that. It must write every element, unless the
  // output is Allow::sparse: then only what it writes is compared.

  // Compares with what compute(R*...) writes: one pointer for each result, to its own type or a
  // wider float type. For a quantizer's values, take float* and leave them unrounded.
  template <class Results, class Compute, class Allowed = Yardsticks>
  void against(const Results& results, const Compute& compute, Allowed allowed = {}) {
    const auto buffers = detail::handles_of(results);
    compare(buffers, detail::compute_references(*this, results, compute), {}, allowed);
  }

  // The same, but compute(auto*...) is called twice: with doubles for the truth, and with the
  // results' own types to show what error a good result has. That call should do its arithmetic as
  // a good kernel would: usually in float, with any rounding on the way that is meant.
  template <class Results, class Compute>
  void measured(const Results& results, const Compute& compute, Yardsticks allowed = {}) {
    const auto truths = detail::compute_truths(*this, results, compute);
    const auto yardsticks = wants(GPUHOST_WANTS_RUN)
                                ? detail::Handles()
                                : detail::compute_yardsticks(*this, results, compute);
    compare(detail::handles_of(results), truths, yardsticks, allowed);
  }

  // Compares with what another variant writes to its buffer of the same name. That variant is set
  // up and launched for the purpose, and is trusted: its own verify() is not called. A GPU variant
  // may name a CPU one.
  template <class Results, class Allowed = Yardsticks>
  void against_variant(const Results& results, const std::string& variant, Allowed allowed = {}) {
    const auto buffers = detail::handles_of(results);
    detail::Handles truths;
    for (const gpuhost_buffer* result : buffers) {
      truths.push_back(detail::served(abi()->result_of(abi(), result, variant.c_str())));
    }
    compare(buffers, truths, {}, allowed);
  }

  // For `compute` to use, until verify() returns. as() makes a copy of an input, or of an in-out as
  // the launch found it, in the float type U. workspace() gives zeroed memory.
  template <class U, class T>
  const U* as(const Buffer<T>& input) const {
    const void* copy = abi()->convert(abi(), input.abi(), Element<U>::type);
    return static_cast<const U*>(detail::served(copy));
  }
  template <class U>
  U* workspace(std::size_t count) const {
    void* memory = abi()->workspace(abi(), product(count, sizeof(U)));
    return static_cast<U*>(detail::served(memory));
  }

  // ---- On the CPU ----

  // Compares each element with expected(index), which is called from several threads. It returns
  // a number, compared within `tolerance`; or a Sum or an Approx, which bring their own. An integer
  // reference wraps to the output's type. One beyond a float type's range is matched by infinity,
  // and in an 8-bit float by the largest value too. NaN is seen even under -ffast-math.
  template <class T, class Reference>
  Errors each(const Buffer<T>& output, const Reference& expected,
              Tolerance tolerance = detail::usual_tolerance<T>()) {
    if (wants(GPUHOST_WANTS_RUN)) return {};
    // Poison shows at once, which spares bringing the output to the host.
    if (wants(GPUHOST_WANTS_VERDICT) && output.size() > 1) {
      T first;
      output.copy(0, 1, &first);
      compare_each(output.name(), {}, View<T>(&first, 1), expected, tolerance);
    }
    if (wants(GPUHOST_WANTS_EXPECTED)) tell_expected(output, expected);
    return compare_each(output.name(), output.shape(), output.host(), expected, tolerance);
  }

  // The same for results that are not in a lent buffer, or fill only part of one.
  template <class T, class Reference>
  Errors each(const std::string& name, const std::vector<T>& got, const Reference& expected,
              Tolerance tolerance = detail::usual_tolerance<T>()) {
    return each(name, View<T>(got.data(), got.size()), expected, tolerance);
  }
  template <class T, class Reference>
  Errors each(const std::string& name, View<T> got, const Reference& expected,
              Tolerance tolerance = detail::usual_tolerance<T>()) {
    if (wants(GPUHOST_WANTS_RUN)) return {};
    return compare_each(name, {}, got, expected, tolerance);
  }

  // Like each, for an output too large to hold twice. expected(first, count, values) fills in one
  // piece of the reference, usually with the help of an input's copy().
  template <class T, class Reference>
  Errors each_piece(const Buffer<T>& output, const Reference& expected,
                    Tolerance tolerance = detail::usual_tolerance<T>()) {
    if (wants(GPUHOST_WANTS_RUN)) return {};
    constexpr std::size_t grain = (1 << 20) / sizeof(T);
    const auto whole = std::make_unique<T[]>(wants(GPUHOST_WANTS_EXPECTED) ? output.size() : 0);
    const auto compare_piece = [&](std::size_t first, std::size_t last, detail::Tally<T>& tally) {
      const std::size_t count = last - first;
      const auto got = std::make_unique<T[]>(count), wanted = std::make_unique<T[]>(count);
      output.copy(first, count, got.get());
      expected(first, count, wanted.get());
      if (wants(GPUHOST_WANTS_EXPECTED)) std::copy_n(wanted.get(), count, whole.get() + first);
      if (std::memcmp(got.get(), wanted.get(), count * sizeof(T)) == 0) return;
      for (std::size_t i = 0; i < count && !has_verdict(tally); ++i) {
        tally.compare(first + i, got[i], wanted[i]);
      }
    };
    const auto tally = tally_all<T>(output.size(), grain, tolerance, compare_piece);
    if (wants(GPUHOST_WANTS_EXPECTED)) {
      abi()->expected(abi(), output.abi(), Element<T>::type, whole.get());
    }
    return conclude(output.name(), output.shape(), tally);
  }

  // For a property that no element-wise comparison expresses.
  void that(bool holds, const std::string& otherwise) {
    ++checks_;
    if (!holds && !wants(GPUHOST_WANTS_RUN)) throw Failure(GPUHOST_WRONG, otherwise);
  }

  // The std::vector that compute() returns, computed once for each draw, and shared by the
  // variants that have agreed on one. The view is valid until verify() returns.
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
  bool wants(uint32_t what) const { return (abi()->wants & what) != 0; }

  template <class Allowed>
  void compare(const detail::Handles& results, const detail::Handles& truths,
               const detail::Handles& yardsticks, const Allowed& allowed) {
    ++checks_;
    for (std::size_t i = 0; i < results.size(); ++i) {
      gpuhost_comparison comparison = detail::comparison_within(allowed);
      comparison.result = results[i];
      comparison.truth = truths[i];
      if (!yardsticks.empty()) comparison.yardstick = yardsticks[i];
      const gpuhost_status status = abi()->compare(abi(), &comparison, nullptr);
      if (status != GPUHOST_OK) throw Failure(status, "");  // the host knows why
    }
  }

  template <class T>
  bool has_verdict(const detail::Tally<T>& tally) const {
    return tally.mismatch.differ != 0 && wants(GPUHOST_WANTS_VERDICT);
  }

  // Calls compare_run(first, last, tally) for each run of `grain` elements, on all cores.
  template <class T, class CompareRun>
  detail::Tally<T> tally_all(std::size_t size, std::size_t grain, const Tolerance& tolerance,
                             const CompareRun& compare_run) const {
    detail::Tally<T> total(tolerance, arithmetic_);
    std::vector<detail::Tally<T>> tallies(size / grain + 1, total);
    parallel_for(size, grain, [&](std::size_t first, std::size_t last) {
      detail::Tally<T> tally = total;
      compare_run(first, last, tally);
      if (has_verdict(tally)) throw Failure(GPUHOST_WRONG, "an element differs");
      tallies[first / grain] = std::move(tally);
    });
    for (const auto& tally : tallies) total.add(tally);
    total.mismatch.compared = size;
    return total;
  }

  template <class T, class Reference>
  Errors compare_each(const std::string& name, const std::vector<uint64_t>& shape, View<T> got,
                      const Reference& expected, const Tolerance& tolerance) {
    const auto compare_run = [&](std::size_t first, std::size_t last, detail::Tally<T>& tally) {
      for (std::size_t i = first; i < last && !has_verdict(tally); ++i) {
        tally.compare(i, got[i], expected(i));
      }
    };
    const std::size_t grain = std::max<std::size_t>(got.size() / (8 * device().host_threads), 256);
    return conclude(name, shape, tally_all<T>(got.size(), grain, tolerance, compare_run));
  }

  template <class T>
  Errors conclude(const std::string& name, const std::vector<uint64_t>& shape,
                  const detail::Tally<T>& tally) {
    ++checks_;
    if (tally.mismatch.differ != 0) {
      const char* lesson = tally.may_be_a_sum() ? "by as little as terms that cancel would, for "
                                                  "which the reference should return a gpuhost::Sum"
                                                : "";
      const detail::Refusal refusal = detail::describe(tally.mismatch, name, shape, lesson);
      throw Failure(GPUHOST_WRONG, refusal.what, refusal.extent);
    }
    if (tally.used > 0) abi()->tolerance_used(abi(), tally.used);
    return tally.errors;
  }

  template <class T, class Reference>
  void tell_expected(const Buffer<T>& output, const Reference& expected) const {
    using Value = detail::TruthOf<T>;
    const auto values = std::make_unique<Value[]>(output.size());
    parallel_for(output.size(), 256, [&](std::size_t first, std::size_t last) {
      for (std::size_t i = first; i < last; ++i) {
        if constexpr (std::is_integral_v<T>) {
          values[i] = static_cast<T>(expected(i));
        } else {
          values[i] = static_cast<double>(detail::bound<T>(expected(i), {}, {}).value);
        }
      }
    });
    abi()->expected(abi(), output.abi(), Element<Value>::type, values.get());
  }

  detail::Arithmetic arithmetic_;
  int checks_ = 0;
};

}  // namespace gpuhost
