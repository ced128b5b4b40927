#include "tuning/search.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

#include "tuning/expression.hpp"

using namespace gpuhost;
using tuning::Configuration, tuning::Search, tuning::Space;

namespace {

// They are named a, b, c and so on, and each counts from 0.
std::vector<Tunable> counting(const std::vector<std::size_t>& sizes) {
  std::vector<Tunable> tunables;
  for (const std::size_t size : sizes) {
    Tunable& added =
        tunables.emplace_back(Tunable{std::string(1, static_cast<char>('a' + tunables.size()))});
    for (std::size_t i = 0; i < size; ++i) added.values.emplace_back(static_cast<std::int64_t>(i));
  }
  return tunables;
}

double distance_from_sevens(const Configuration& configuration) {
  return std::accumulate(configuration.begin(), configuration.end(), 10.0,
                         [](double sum, int value) { return sum + std::abs(value - 7); });
}

std::vector<Configuration> proposals_of(const Space& space, std::uint64_t seed, std::size_t most) {
  Search search(space, seed);
  std::vector<Configuration> proposed;
  while (proposed.size() < most) {
    const std::optional<Configuration> next = search.propose();
    if (!next) break;
    proposed.push_back(*next);
    search.tell(*next,
                next->back() == 3 ? std::nullopt : std::optional(distance_from_sevens(*next)));
  }
  return proposed;
}

std::string random_rule(std::mt19937_64& random, int depth) {
  constexpr const char* leaves[] = {"a", "b", "c",  "a",  "b",         "c",
                                    "0", "2", "12", "-3", "(t == 'x')"};
  constexpr const char* signs[] = {"+",  "-",  "*",  "*",  "*",   "/",  "//",
                                   "%",  "%",  "==", "==", "!=",  "<",  ">=",
                                   "<<", ">>", "&",  "**", "and", "or", "? c :"};
  if (depth == 0) return leaves[random() % std::size(leaves)];
  const std::string left = random_rule(random, static_cast<int>(random() % depth));
  const std::string sign = signs[random() % std::size(signs)];
  return "(" + left + ' ' + sign + ' ' + random_rule(random, depth - 1) + ")";
}

}  // namespace

TEST_CASE("a space lists, and a search proposes, each configuration that keeps the rules, once") {
  std::mt19937_64 random(16);
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const std::vector<std::size_t> sizes{1 + random() % 5, 1 + random() % 5, 1 + random() % 5};
    const std::size_t limit = random() % 8;
    const Space space(counting(sizes), {"a + b <= limit", "c != a + 1"},
                      {{"limit", static_cast<std::int64_t>(limit)}});
    std::vector<Configuration> expected;
    for (std::size_t i = 0; i < sizes[0] * sizes[1] * sizes[2]; ++i) {
      const std::uint16_t a = i / sizes[2] / sizes[1], b = i / sizes[2] % sizes[1],
                          c = i % sizes[2];
      if (std::size_t{a} + b <= limit && c != a + 1) expected.push_back({a, b, c});
    }
    CHECK(space.list(1000) == expected);
    CHECK_FALSE(space.list(expected.size() - 1));
    CHECK(space.find(space.values_of(expected.back())) == expected.back());
    std::vector<Configuration> proposed = proposals_of(space, seed, 1000);
    CHECK(proposed[0] == Configuration(3));
    std::ranges::sort(proposed);
    CHECK(proposed == expected);
  }
}

TEST_CASE("a search is a function of its seed and its results") {
  const Space space(counting({10, 10, 10}), std::vector<std::string>{}, {});
  CHECK(proposals_of(space, 1, 40) == proposals_of(space, 1, 40));
  CHECK(proposals_of(space, 1, 40) != proposals_of(space, 2, 40));
}

TEST_CASE("a search comes near the best of a billion") {
  const Space space(counting(std::vector<std::size_t>(9, 10)), {"a != b + 1"}, {});
  CHECK(space.combinations() == 1e9);
  CHECK(distance_from_sevens(
            std::ranges::min(proposals_of(space, 1, 200), {}, distance_from_sevens)) <= 12);
}

TEST_CASE("a search finds the few of a billion that keep the rules") {
  const Space space(counting(std::vector<std::size_t>(9, 10)),
                    {"a == 7", "b == a and c == a", "d + e == 18", "f * g * h == 729"}, {});
  CHECK(proposals_of(space, 1, 200).size() == 10);
}

TEST_CASE("what is known of a rule before all its values are never leaves out a configuration") {
  std::mt19937_64 random(31);
  int partly_valid = 0;
  for (int i = 0; i < 1500; ++i) {
    std::vector<Tunable> tunables = counting({3, 3, 3});
    for (Tunable& tunable : tunables) {
      const auto step = static_cast<std::int64_t>(1 + random() % 3);
      const auto first = static_cast<std::int64_t>(random() % 6) - 2;
      for (Value& value : tunable.values) value = step * (first + std::get<std::int64_t>(value));
    }
    tunables.insert(tunables.begin() + 1, {"t", {std::string("x"), std::string("y")}});
    const std::string rule = random_rule(random, 1 + i % 4);
    const Space space(tunables, {rule}, {});
    std::vector<Configuration> expected =
        Space(tunables, std::vector<std::string>{}, {}).list(54).value();
    std::erase_if(expected, [&](const Configuration& one) { return !space.contains(one); });
    CHECK_MESSAGE(space.list(54) == expected, rule);
    partly_valid += !expected.empty() && expected.size() < 54 ? 1 : 0;
  }
  CHECK(partly_valid > 500);
}

TEST_CASE("the factors of a number are found among billions, and their absence is proved") {
  const std::vector<Tunable> factors = counting(std::vector<std::size_t>(6, 65));
  const Space tilings(factors, {"a * b * c * d * e * f == 4096"}, {});
  CHECK(tilings.list(10'000).value().size() == 4676);
  CHECK(proposals_of(tilings, 1, 100).size() == 100);

  const Space of_a_prime(factors, {"a * b * c * d * e * f == 4099"}, {});
  Search search(of_a_prime, 1);
  CHECK_FALSE(search.propose());
  CHECK(search.is_exhausted());
}

TEST_CASE("a search that gives up does not say that there is nothing to find") {
  Space space(counting(std::vector<std::size_t>(9, 64)),
              {"(a | b | c | d | e | f | g | h | i) == 64"}, {});
  int looks = 0;
  space.give_up_when([&] { return ++looks > 20; });
  Search search(space, 1);
  CHECK_FALSE(search.propose());
  CHECK_FALSE(search.is_exhausted());
  CHECK(looks < 25);
}
