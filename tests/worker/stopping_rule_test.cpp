#include "worker/measure/stopping_rule.hpp"

#include <doctest/doctest.h>

#include <random>

using namespace gpuhost;
using namespace gpuhost::worker;

namespace {

Timing timing_of(double median, double reach, double tick) {
  return {median, {median - reach, median + reach}, std::vector<double>(200, median), tick};
}

struct Ending {
  Stop stop = Stop::precision;
  std::int64_t samples = 0;
  int looks = 0;
};

// Each sample takes a microsecond, and the median is precise from `precise_at` samples on.
Ending sample_until_told(const Sampling& limits, std::int64_t precise_at,
                         bool settles_early = false) {
  PrecisionRule rule(limits, settles_early);
  Ending ending;
  Timing timing;
  const auto summarize = [&]() -> const Timing& {
    ++ending.looks;
    return timing = timing_of(1e6, ending.samples >= precise_at ? 0 : 1e5, 32);
  };
  while (true) {
    ++ending.samples;
    const double elapsed_ns = 1e3 * static_cast<double>(ending.samples);
    if (const std::optional<Stop> stop = rule.stop({ending.samples, elapsed_ns}, summarize)) {
      ending.stop = *stop;
      return ending;
    }
  }
}

}  // namespace

TEST_CASE("one tick of a fine timer counts as precision, and one of a microsecond does not") {
  CHECK(is_precise(timing_of(2000, 32, 32), 0.002));
  CHECK_FALSE(is_precise(timing_of(2000, 64, 32), 0.002));
  CHECK_FALSE(is_precise(timing_of(5120, 1024, 1024), 0.002));
  CHECK_FALSE(is_precise(timing_of(5120, 0, 1024), 0.002));
  CHECK(is_precise(timing_of(1e6, 1024, 1024), 0.002));
  CHECK_FALSE(is_precise(timing_of(1e6, 4096, 1024), 0.002));
}

TEST_CASE("sampling stops at precision, at the budget or at the most samples") {
  const Ending steady = sample_until_told({}, 1);
  CHECK(steady.stop == Stop::precision);
  CHECK(steady.samples == 200);

  const Ending noisy = sample_until_told({}, INT64_MAX);
  CHECK(noisy.stop == Stop::max_samples);
  CHECK(noisy.samples == 10000);
  CHECK(noisy.looks < 20);

  const Ending slow = sample_until_told({.budget_ns = 1}, 1);
  CHECK(slow.stop == Stop::budget);
  CHECK(slow.samples == 10);
}

TEST_CASE("a settled median ends the samples early only if all the launches will fit") {
  CHECK(sample_until_told({}, 1, true).samples == 40);
  CHECK(sample_until_told({}, 41, true).samples == 80);
  CHECK(sample_until_told({}, 161, true).samples == 200);
  CHECK(sample_until_told({.min_samples = 60}, 1, true).samples == 60);
  CHECK(sample_until_told({.min_launches = 20}, 1, true).samples == 20);
  const Ending short_of_time = sample_until_told({.budget_ns = 150e3}, 1, true);
  CHECK(short_of_time.samples == 150);
  CHECK(short_of_time.stop == Stop::budget);
}

TEST_CASE("whatever the limits, the reason given for stopping is true") {
  std::mt19937 random(11);
  const auto up_to = [&](std::int64_t most) {
    return 1 + static_cast<std::int64_t>(random()) % most;
  };
  for (int trial = 0; trial < 500; ++trial) {
    Sampling limits{.min_launches = up_to(300),
                    .budget_ns = 1e3 * static_cast<double>(up_to(900)),
                    .min_samples = up_to(50)};
    limits.max_samples = limits.min_samples + up_to(900);
    const std::int64_t precise_at = up_to(900);
    const Ending ending = sample_until_told(limits, precise_at);
    CAPTURE(trial);
    CHECK(ending.samples >= limits.min_samples);
    CHECK(ending.samples <= limits.max_samples);
    if (ending.stop == Stop::precision) {
      CHECK(ending.samples >= std::max(precise_at, limits.min_launches));
    } else if (ending.stop == Stop::budget) {
      CHECK(1e3 * static_cast<double>(ending.samples) >= limits.budget_ns);
    } else {
      CHECK(ending.samples == limits.max_samples);
    }
  }
}
