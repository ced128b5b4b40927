#include "worker/measure/stopping_rule.hpp"

#include <doctest/doctest.h>

#include <random>

#include "device/cpu/thread_pool.hpp"
#include "worker/measure/sampling.hpp"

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
Ending sample_until_told(const Sampling& limits, std::int64_t precise_at) {
  PrecisionRule rule(limits);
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

struct AfterSeven : StoppingRule {
  std::optional<Stop> stop(Progress progress, const std::function<const Timing&()>&) override {
    return progress.samples == 7 ? std::optional(Stop::budget) : std::nullopt;
  }
};

// Each launch of a series is turned over, but for number `unlike`, and each takes as many
// nanoseconds as its number.
struct TurningStopwatch : device::Stopwatch {
  device::HostTimes warm_launch(const device::Action&) override { return {}; }
  bool time(const device::LaunchSteps& steps) override {
    times.push_back(static_cast<double>(times.size() + 1));
    steps.digest();
    return true;
  }
  device::Sample time_in_series(const device::LaunchSteps& steps) override {
    if (times.size() + 1 == unlike) return Stopwatch::time_in_series(steps);
    times.push_back(static_cast<double>(times.size() + 1));
    return device::Sample::turned_over;
  }
  void restart() override { times.clear(); }
  const std::vector<double>& samples() override { return times; }
  void describe(Outcome&) override {}

  std::size_t unlike = 0;
  std::vector<double> times;
};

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

TEST_CASE("another rule can take its place, and each launch is still checked") {
  device::ThreadPool pool;
  const auto cpu = device::open_device("cpu", pool);
  int launches = 0, checks = 0;
  const device::LaunchSteps steps{[] {}, [&] { ++launches; }, [] {}, [&] { return ++checks != 5; }};
  AfterSeven rule;
  Outcome outcome;
  const auto stopwatch = cpu->stopwatch(Timer::trace, Cache::warm);
  const Sampler sampler{*cpu, *stopwatch, steps};
  sampler.warm_up(outcome);
  sampler.take_samples(rule, outcome);
  CHECK(launches == 5 + 7);  // the fifth proved nothing, so sampling began again
  CHECK(outcome.time->samples_ns.size() == 7);
  CHECK(outcome.time->stop == Stop::budget);
  CHECK(checks == launches);
}

TEST_CASE("in a series, each launch is turned over or checked, and the limits still hold") {
  device::ThreadPool pool;
  const auto cpu = device::open_device("cpu", pool);
  for (const std::size_t unlike : {0, 2, 50, 299}) {
    CAPTURE(unlike);
    TurningStopwatch stopwatch;
    stopwatch.unlike = unlike;
    std::vector<std::size_t> checked;
    std::size_t turned = 0, prepared = 0;
    const device::LaunchSteps steps{.prepare = [&] { ++prepared; },
                                    .digest = [] {},
                                    .check =
                                        [&] {
                                          checked.push_back(stopwatch.times.size());
                                          return true;
                                        },
                                    .turned_over = [&] { ++turned; }};
    PrecisionRule rule({.budget_ns = 1e12, .max_samples = 300});
    Outcome outcome{.time = Timing{}};
    Sampler{*cpu, stopwatch, steps}.take_samples(rule, outcome);
    CHECK(outcome.time->samples_ns.size() == 300);
    CHECK(turned + checked.size() == 300);
    CHECK(turned > 200);
    CHECK(prepared == checked.size());
    CHECK(checked.back() == 300);
    CHECK(std::ranges::count(checked, unlike) == (unlike == 0 ? 0 : 1));
  }
}
