#include "tuning/search.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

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
