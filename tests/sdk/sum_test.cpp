#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include <gpuhost/sdk/tolerance.hpp>

namespace {

using gpuhost::Approx;
using gpuhost::Sum;

bool accepts(const Approx& wanted, long double got) {
  return std::fabs(got - wanted.value) <= wanted.tolerance;
}

template <class T>
T in_turn(const T* terms, size_t count) {
  T sum = 0;
  for (size_t i = 0; i < count; ++i) sum += terms[i];
  return sum;
}

template <class T>
T as_tree(const T* terms, size_t count) {
  if (count <= 2) return in_turn(terms, count);
  return as_tree(terms, count / 2) + as_tree(terms + count / 2, count - count / 2);
}

// Each of `lanes` threads strides through the terms, and a tree joins them.
template <class T>
T strided(const std::vector<T>& terms, size_t lanes) {
  std::vector<T> partial(lanes);
  for (size_t i = 0; i < terms.size(); ++i) partial[i % lanes] += terms[i];
  return as_tree(partial.data(), lanes);
}

// A tree in each block, and atomic additions in whatever order the blocks finish.
template <class T>
T with_atomics(const std::vector<T>& terms, std::mt19937_64& random) {
  std::vector<T> partial;
  for (size_t i = 0; i < terms.size(); i += 32) {
    partial.push_back(as_tree(&terms[i], std::min<size_t>(32, terms.size() - i)));
  }
  std::shuffle(partial.begin(), partial.end(), random);
  return in_turn(partial.data(), partial.size());
}

template <class T>
Sum sum_of(const std::vector<T>& terms) {
  Sum sum;
  for (const T term : terms) sum += term;
  return sum;
}

double unit_interval(uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

// Of either sign, positive, over many magnitudes, and so tiny that floats lose precision.
double draw(int shape, std::mt19937_64& random) {
  const double u = unit_interval(random());
  if (shape == 0) return 2 * u - 1;
  if (shape == 1) return u;
  if (shape == 2) return std::ldexp(2 * u - 1, static_cast<int>(random() % 40) - 20);
  return (2 * u - 1) * 1e-38;
}

// 2^28 terms in three orders at once, with none stored.
struct LongSum {
  Sum reference;
  float serial = 0, by_blocks = 0, by_lanes = 0;

  template <class Term>
  explicit LongSum(const Term& term_of) {
    std::array<float, 4096> lanes{};
    uint64_t state = 1;
    for (size_t block = 0; block < (size_t{1} << 28) / lanes.size(); ++block) {
      Sum part;
      float block_sum = 0, running = serial;
      for (float& lane : lanes) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const float term = term_of(state);
        part += term;
        running += term;
        block_sum += term;
        lane += term;
      }
      serial = running;
      reference += part;
      by_blocks += block_sum;
    }
    by_lanes = as_tree(lanes.data(), lanes.size());
  }
};

}  // namespace

TEST_CASE_TEMPLATE("a correct sum passes in any sensible order", T, float, double) {
  std::mt19937_64 random(7);
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<T> terms(1 + random() % (size_t{2} << random() % 14));
    for (T& term : terms) term = static_cast<T>(draw(trial % 4, random));
    const Approx wanted = sum_of(terms).template in<T>();
    const std::array results = {in_turn(terms.data(), terms.size()),
                                as_tree(terms.data(), terms.size()), strided(terms, 32),
                                strided(terms, 1024), with_atomics(terms, random)};
    CAPTURE(trial);
    REQUIRE(std::ranges::all_of(results, [&](T got) { return accepts(wanted, got); }));
  }
}

TEST_CASE("a correct dot product passes, fused or not, even where its products underflow") {
  std::mt19937_64 random(11);
  for (int trial = 0; trial < 2000; ++trial) {
    const double scale = trial % 2 == 0 ? 1 : 1e-22;
    Sum sum;
    float plain = 0, fused = 0;
    for (size_t left = 1 + random() % (size_t{2} << random() % 10); left > 0; --left) {
      const auto a = static_cast<float>(draw(0, random) * scale);
      const auto b = static_cast<float>(draw(0, random) * scale);
      const volatile float product = a * b;
      sum.add_product(a, b);
      plain += product;
      fused = std::fma(a, b, fused);
    }
    CAPTURE(trial);
    REQUIRE((accepts(sum.in<float>(), plain) && accepts(sum.in<float>(), fused)));
  }
}

TEST_CASE("a short real sum that lacks a typical term fails") {
  std::mt19937_64 random(13);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<float> terms(1 + random() % 16384);
    for (float& term : terms) term = static_cast<float>(draw(0, random));
    terms.back() = 0.1F;
    CAPTURE(trial);
    REQUIRE_FALSE(accepts(sum_of(terms).in<float>(), as_tree(terms.data(), terms.size() - 1)));
  }
}

TEST_CASE("a float sum of 2^28 reals passes in three orders, and zero does not") {
  const LongSum sum([](uint64_t bits) { return static_cast<float>(2 * unit_interval(bits) - 1); });
  const Approx wanted = sum.reference.in<float>();
  CHECK(accepts(wanted, sum.serial));
  CHECK(accepts(wanted, sum.by_blocks));
  CHECK(accepts(wanted, sum.by_lanes));
  CHECK_FALSE(accepts(wanted, 0));
  CHECK(accepts(sum.reference.at_worst<float>(), 0));  // which is why that is not the default
}

TEST_CASE("a float sum of 2^28 small whole numbers must be exact, so no term can go missing") {
  const LongSum sum([](uint64_t bits) {
    const auto size = static_cast<int>(1 + (bits >> 32) % 100);
    return static_cast<float>(size * (static_cast<int>(bits >> 63) * 2 - 1));
  });
  const Approx wanted = sum.reference.in<float>();
  CHECK(wanted.tolerance == 0);
  CHECK(accepts(wanted, sum.serial));
  CHECK(accepts(wanted, sum.by_blocks));
  CHECK(accepts(wanted, sum.by_lanes));
}

TEST_CASE("whole numbers whose sum outgrows the type are allowed to round") {
  std::vector<float> terms(20000);
  for (size_t i = 0; i < terms.size(); ++i) terms[i] = static_cast<float>(i + 1);
  const Sum sum = sum_of(terms);
  CHECK(sum.in<float>().tolerance > 0);
  CHECK(accepts(sum.in<float>(), strided(terms, 32)));
  CHECK(sum.in<double>().tolerance == 0);
}

TEST_CASE("equal terms added in turn drift one way, which only the worst case covers") {
  const std::vector<float> terms(100000, 0.1F);
  const float drifted = in_turn(terms.data(), terms.size());
  CHECK_FALSE(accepts(sum_of(terms).in<float>(), drifted));
  CHECK(accepts(sum_of(terms).at_worst<float>(), drifted));
}

TEST_CASE("a sum of a few terms allows for their size, not for what is left when they cancel") {
  const float a = 1.1F, x = 0.9090909F, y = -1;
  const volatile float product = a * x;
  const Approx wanted = Sum{double{a} * x, y}.in<float>();
  CHECK(accepts(wanted, product + y));
  CHECK(accepts(wanted, std::fma(a, x, y)));
  CHECK(wanted.tolerance < 1e-6);
  CHECK(Sum{1, 2.5F, 3.25}.value() == 6.75);
}

TEST_CASE(
    "a long product of narrow factors may be truncated as tensor cores do, but may lose no tile") {
  using gpuhost::formats::bf16;
  std::mt19937_64 random(17);
  Sum sum;
  long double tile = 0;
  for (int i = 0; i < 65536; ++i) {
    const bf16 a(static_cast<float>(draw(1, random))), b(static_cast<float>(draw(1, random)));
    sum.add_product(a, b);
    if (i < 64) tile += a * b;
  }
  const Approx wanted = sum.in<float>({.compute_capability = 90});
  const long double truncated = sum.value() * (1 - std::exp2(-11.3));
  CHECK(accepts(wanted, truncated));
  CHECK_FALSE(accepts(wanted, truncated - tile));
}
