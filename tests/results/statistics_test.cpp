#include "core/statistics.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>

using namespace gpuhost;

TEST_CASE("medians and quantiles interpolate between neighbours") {
  CHECK(median({}) == 0);
  CHECK(median({7}) == 7);
  CHECK(median({9, 1, 5}) == 5);
  CHECK(median({9, 1, 5, 2}) == 3.5);
  CHECK(quantile({40, 10, 30, 20, 50}, 0) == 10);
  CHECK(quantile({40, 10, 30, 20, 50}, 1) == 50);
  CHECK(quantile({40, 10, 30, 20, 50}, 0.125) == 15);
  CHECK(quantile_of_sorted({10, 20, 30, 40, 50}, 0.875) == 45);
}

TEST_CASE("the interval is the narrowest pair of ranks that covers 95%") {
  std::mt19937_64 random(1);
  std::vector<double> chance{1};  // of each number of heads: a row of Pascal's triangle, halved
  for (std::size_t count = 1; count <= 300; ++count) {
    chance.push_back(0);
    for (std::size_t k = count; k > 0; --k) chance[k] = (chance[k] + chance[k - 1]) / 2;
    chance[0] /= 2;
    std::size_t outside = 0;
    double tail = chance[0] + chance[1];
    while (tail <= 0.025) tail += chance[++outside + 1];

    std::vector<double> ranks(count);
    std::iota(ranks.begin(), ranks.end(), 0);
    std::shuffle(ranks.begin(), ranks.end(), random);
    const MedianInterval interval = median_interval(ranks);
    CAPTURE(count);
    CHECK(interval.median == static_cast<double>(count - 1) / 2);
    CHECK(interval.low == outside);
    CHECK(interval.high == count - 1 - outside);
  }
}

TEST_CASE("the interval covers the true median of a skewed distribution 95 times in 100") {
  std::mt19937_64 random(2);
  std::lognormal_distribution<double> skewed(0, 1);  // whose median is 1
  for (const std::size_t count : {10, 37, 200}) {
    int covered = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      std::vector<double> samples(count);
      for (double& sample : samples) sample = skewed(random);
      const MedianInterval interval = median_interval(samples);
      if (interval.low <= 1 && 1 <= interval.high) ++covered;
    }
    CHECK(covered >= 1880);
    CHECK(covered <= 1980);
  }
}
