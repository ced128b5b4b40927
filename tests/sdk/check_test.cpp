#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <gpuhost/plugin.hpp>

#include "stand_in_host.hpp"

// The SDK reads CUDA's half-precision types by their bits alone.
struct __half {
  uint16_t bits;
};
struct __nv_bfloat16 {
  uint16_t bits;
};

namespace {

using gpuhost::ulps;
constexpr float infinity = std::numeric_limits<float>::infinity();

// The complaint, or nothing.
template <class Body>
std::string verdict_of(const Body& body) {
  try {
    body();
    return "";
  } catch (const gpuhost::Failure& failure) {
    CHECK(failure.status() == GPUHOST_WRONG);
    return failure.what() + (failure.extent().empty() ? "" : "; " + failure.extent());
  }
}

template <class T, class Reference>
std::string verdict(const std::vector<T>& got, const Reference& expected,
                    gpuhost::Tolerance tolerance = ulps(4)) {
  const testing::StandInHost host;
  return verdict_of([&] { gpuhost::Check(host.abi()).each("y", got, expected, tolerance); });
}

template <class T, class Expected>
bool passes(T got, Expected expected, gpuhost::Tolerance tolerance = ulps(4)) {
  return verdict(std::vector{got}, [&](size_t) { return expected; }, tolerance).empty();
}

float stepped(float value, int steps) {
  for (int i = 0; i < steps; ++i) value = std::nextafter(value, 0.0F);
  return value;
}

}  // namespace

TEST_CASE("a wrong result names the first element that differs, and how many do") {
  std::vector<int> got(5000, 30);
  got[1907] = got[4999] = 14;
  CHECK(verdict(got, [](size_t) { return 30; }) ==
        "y[1907]: got 14, expected 30 (tolerance 0); 2 of 5000 differ (0.04%), and none is worse");
  got[4999] = -3;
  CHECK(verdict(got, [](size_t) {
          return 30;
        }).ends_with("the worst is y[4999]: got -3, expected 30"));
  CHECK(verdict(std::vector{14.0F}, [](size_t) { return gpuhost::Sum{1, 4, 9, 16}; }) ==
        "y[0]: got 14, expected 30 (tolerance 0)");
}

TEST_CASE("a refusal of terms that merely cancelled names Sum, which then passes them") {
  const std::vector<float> x{1, 10.0F / 3, 2}, z{0.5F, -1, 0.25F};
  std::vector<float> y(x.size());
  for (size_t i = 0; i < x.size(); ++i) y[i] = std::fma(0.3F, x[i], z[i]);
  const auto plain = [&](size_t i) { return 0.3 * x[i] + z[i]; };
  CHECK(verdict(y, plain).find("gpuhost::Sum") != std::string::npos);
  CHECK(verdict(y, [&](size_t i) { return gpuhost::Sum{0.3 * x[i], z[i]}; }).empty());
  y[0] *= 1.01F;
  CHECK(verdict(y, plain).find("gpuhost::Sum") == std::string::npos);
}

TEST_CASE("one wrong element is found wherever it is, at any length") {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<float> got(1 + random() % (size_t{2} << random() % 14), 1.0F);
    const size_t at = trial % 3 == 0 ? got.size() - 1 : random() % got.size();
    got[at] = 2;
    CAPTURE(trial);
    REQUIRE(verdict(got, [](size_t) { return 1.0F; }).starts_with("y[" + std::to_string(at) + "]"));
  }
}

TEST_CASE("ulps allow that many steps at any magnitude, and not one more") {
  std::mt19937_64 random(5);
  for (int trial = 0; trial < 500; ++trial) {
    const float fraction = 1.25F + static_cast<float>(random() % 1000) / 2000;
    const float value = std::ldexp(fraction, static_cast<int>(random() % 260) - 140);
    const int steps = static_cast<int>(random() % 8);
    CAPTURE(trial);
    REQUIRE(passes(stepped(value, steps), value, ulps(steps)));
    REQUIRE_FALSE(passes(stepped(value, steps + 1), value, ulps(steps)));
  }
}

TEST_CASE("exact means the reference, rounded to the output's type") {
  CHECK(passes(0.1F, 0.1, gpuhost::exact()));
  CHECK_FALSE(passes(stepped(0.1F, 1), 0.1, gpuhost::exact()));
}

TEST_CASE("zeros do not pass for tiny values") {
  CHECK_FALSE(passes(0.0F, 1e-7));
  CHECK_FALSE(passes(0.0F, 1e-30));
  CHECK_FALSE(passes(0.0F, gpuhost::Sum{1e-7, 2e-7}));
}

TEST_CASE("NaN and infinity pass only for themselves, whatever the tolerance") {
  const gpuhost::Tolerance anything = gpuhost::within(1e300, 1e300);
  CHECK_FALSE(passes(std::nanf(""), 1.0, anything));
  CHECK_FALSE(passes(infinity, 1.0, anything));
  CHECK_FALSE(passes(1.0F, infinity, anything));
  CHECK_FALSE(passes(-infinity, infinity));
  CHECK(passes(infinity, infinity));
  CHECK(passes(std::nanf(""), std::nan("")));
}

TEST_CASE("relative and absolute allowances add up") {
  CHECK(passes(101.4F, 100.0, gpuhost::within(0.01, 0.5)));
  CHECK_FALSE(passes(101.6F, 100.0, gpuhost::within(0.01, 0.5)));
}

TEST_CASE("integers are exact in all 64 bits, unless given an absolute allowance") {
  CHECK_FALSE(passes(INT64_MAX - 1, INT64_MAX));
  CHECK(passes(int8_t{-1}, 0, gpuhost::within(0, 1)));
  CHECK_FALSE(passes(int8_t{-1}, 1, gpuhost::within(0, 1)));
  CHECK_FALSE(passes(INT64_MIN, INT64_MAX, gpuhost::within(0, 1)));
}

TEST_CASE("every half-precision value reads as the number that it encodes") {
  int misread = 0;
  for (unsigned bits = 0; bits < 0x7c00; ++bits) {
    const int exponent = static_cast<int>(bits >> 10), fraction = static_cast<int>(bits & 1023);
    const double value =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    misread += gpuhost::to_double(__half{static_cast<uint16_t>(bits)}) != value;
    misread += gpuhost::to_double(__half{static_cast<uint16_t>(bits | 0x8000)}) != -value;
  }
  CHECK(misread == 0);
  CHECK(gpuhost::to_double(__half{0xfc00}) == -infinity);
  CHECK(std::isnan(gpuhost::to_double(__half{0x7e00})));
  CHECK(gpuhost::to_double(__nv_bfloat16{0xc049}) == -3.140625);
}

TEST_CASE("a half-precision result is allowed its final rounding, and no more") {
  const __half third{0x3555}, next{0x3556};
  const gpuhost::Sum sum{1.0 / 6, 1.0 / 6};
  CHECK(passes(third, sum));
  CHECK(passes(third, sum.in<float>()));
  CHECK_FALSE(passes(next, sum));
  CHECK(passes(next, sum.in<__half>()));
}

TEST_CASE("a check that passes gives the largest errors") {
  const testing::StandInHost host;
  const gpuhost::Errors errors =
      gpuhost::Check(host.abi())
          .each(
              "y", std::vector{1.5, 101.0}, [](size_t i) { return i == 0 ? 1.0 : 100.0; },
              gpuhost::within(1));
  CHECK(errors.absolute == 1);
  CHECK(errors.relative == 0.5);
}

TEST_CASE("a check in pieces covers the last, short piece, and counts from the buffer's start") {
  const testing::StandInHost host;
  const gpuhost::Output<double> y(gpuhost::Setup(host.abi()), "y", 300001);
  const auto count_up = [](size_t first, size_t count, double* values) {
    std::iota(values, values + count, static_cast<double>(first));
  };
  count_up(0, y.size(), y.data());
  gpuhost::Check check(host.abi());
  CHECK_NOTHROW(check.each_piece(y, count_up));
  y.data()[300000] = 7;
  CHECK(verdict_of([&] { check.each_piece(y, count_up, gpuhost::exact()); }) ==
        "y[300000]: got 7, expected 300000 (tolerance 0); 1 of 300001 differ (0.000333%)");
}

TEST_CASE("a reference is computed once") {
  const testing::StandInHost host;
  int computed = 0;
  const auto compute = [&] { return std::vector<double>(3, ++computed); };
  CHECK(gpuhost::Check(host.abi()).reference("r", compute).size() == 3);
  CHECK(gpuhost::Check(host.abi()).reference("r", compute)[2] == 1);
  CHECK(computed == 1);
}

TEST_CASE("infinity is the right rounding of what is too large, and nothing else is") {
  const __half half_infinity{0x7c00}, largest{0x7bff};
  CHECK(passes(half_infinity, 1e5, gpuhost::exact()));
  CHECK(passes(half_infinity, 65520.0, gpuhost::exact()));
  CHECK_FALSE(passes(half_infinity, 65519.0, gpuhost::exact()));
  CHECK_FALSE(passes(half_infinity, -1e5));
  CHECK_FALSE(passes(largest, 1e5));
  CHECK(passes(infinity, 1e39, gpuhost::exact()));
  CHECK(passes(gpuhost::formats::e4m3(448), 1e5, gpuhost::exact()));
  CHECK(verdict(std::vector{-5e4F}, [](size_t) { return -HUGE_VAL; }) ==
        "y[0]: got -50000, expected -inf");
}

TEST_CASE("a check that is asked for its verdict alone stops at its first mismatch") {
  testing::StandInHost host;
  host.want(GPUHOST_WANTS_VERDICT);
  int calls = 0;
  const auto expected = [&](size_t) { return ++calls; };
  CHECK_THROWS_AS(gpuhost::Check(host.abi()).each("y", std::vector<int>(100'000), expected),
                  gpuhost::Failure);
  CHECK(calls == 1);
}

TEST_CASE("the share of a tolerance that was used leaves out the last rounding") {
  testing::StandInHost host;
  gpuhost::Check check(host.abi());
  check.each("y", std::vector{1.0F}, [](size_t) { return 1 + 0x1p-24; });
  CHECK(host.tolerance_used == 0);
  check.each("y", std::vector{1.0F}, [](size_t) { return 1 + 0x1p-24 + 0x1p-23; });
  CHECK(host.tolerance_used == 0.25);
}
