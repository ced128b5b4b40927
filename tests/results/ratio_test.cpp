#include "analysis/compare/ratio.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

using namespace gpuhost;
using namespace gpuhost::analysis;

namespace {

// Over 8 processes, medians on a quiet GPU span 6% at 4 µs, 0.7% at 19 µs and 0.1% at 235 µs. Such
// a range is about 2.85 standard deviations.
double quiet_spread(double ns) { return std::hypot((ns < 10'000 ? 84 : 47) / ns, 0.0003); }

bool is_slower(const Ratio& ratio) { return ratio.shift == Shift::slower; }
// Not just because its repeats lie 1.5 times apart, which is a change whatever the noise.
bool is_slower_by_interval(const Ratio& ratio) { return is_slower(ratio) && ratio.low > 1; }

class Simulation {
 public:
  // 32 cases from 2 µs to 3 ms, the first of 20 µs. `unrest(i)` scales case i's spread.
  template <class Unrest>
  std::vector<Ratio> compare(int repeats, double first_slowed_by, Unrest unrest) {
    std::vector<Medians> cases;
    for (int i = 0; i < 32; ++i) {
      const double ns = i == 0 ? 20'000 : 1600 * std::pow(1.275, i);
      const double spread = quiet_spread(ns) * unrest(i);
      cases.push_back({{medians(ns, spread, repeats)},
                       {medians(i == 0 ? ns * first_slowed_by : ns, spread, repeats)}});
    }
    return estimate_ratios(cases, 0.02);
  }

  template <class Unrest>
  int false_alarms(int trials, int repeats, Unrest unrest,
                   bool (*is_alarm)(const Ratio&) = is_slower) {
    int alarms = 0;
    for (int trial = 0; trial < trials; ++trial) {
      if (std::ranges::any_of(compare(repeats, 1, unrest), is_alarm)) ++alarms;
    }
    return alarms;
  }

 private:
  std::vector<double> medians(double ns, double spread, int count) {
    constexpr double tick = 32;
    std::vector<double> values(count);
    for (double& value : values)
      value = tick * std::round(ns * std::exp(spread * normal_(random_)) / tick);
    return values;
  }

  std::mt19937_64 random_{9};
  std::normal_distribution<double> normal_;
};

double quiet(int /*case*/) { return 1; }
double four_noisy(int i) { return i % 8 == 1 ? 30 : 1; }

struct Times {
  std::vector<double> before, after;
  DeviceKind kind = DeviceKind::cuda;
};

Ratio ratio_of(const Times& times, double threshold = 0.02) {
  return estimate_ratios({{{times.before}, {times.after}, times.kind}}, threshold)[0];
}

// Cases of 100 µs, whose every median is multiplied by a draw of `factor`.
template <class Factor>
std::vector<Medians> unchanged(int cases, int repeats, Factor factor,
                               DeviceKind kind = DeviceKind::cuda) {
  std::vector<Medians> all(cases, {.kind = kind});
  for (Medians& one : all) {
    for (int i = 0; i < repeats; ++i) {
      one.before.medians_ns.push_back(1e5 * factor());
      one.after.medians_ns.push_back(1e5 * factor());
    }
  }
  return all;
}

auto noise(std::mt19937_64& random, double spread) {
  return [&random, spread] { return std::lognormal_distribution(0.0, spread)(random); };
}

void slow_down(Medians& medians, double factor) {
  for (double& nanoseconds : medians.after.medians_ns) nanoseconds *= factor;
}

bool first_is_slower(const std::vector<Medians>& cases) {
  return is_slower(estimate_ratios(cases, 0.02)[0]);
}
bool any_is_slower(const std::vector<Medians>& cases) {
  return std::ranges::any_of(estimate_ratios(cases, 0.02), is_slower);
}

}  // namespace

TEST_CASE("a quiet machine gives no false alarm in 200 self-comparisons") {
  for (const int repeats : {1, 2, 3, 5}) {
    CAPTURE(repeats);
    CHECK(Simulation().false_alarms(200, repeats, quiet) == 0);
  }
}

TEST_CASE("repeats keep false alarms rare on a machine far noisier than the floor") {
  for (const int repeats : {3, 5}) {
    CAPTURE(repeats);
    CHECK(Simulation().false_alarms(500, repeats, [](int) { return 10.0; }) <= 5);
    CHECK(Simulation().false_alarms(500, repeats, four_noisy, is_slower_by_interval) <= 10);
  }
}

TEST_CASE("a few cases far noisier than the rest raise no more false alarms than ratio.hpp says") {
  CHECK(Simulation().false_alarms(1000, 2, four_noisy) <= 160);
  CHECK(Simulation().false_alarms(1000, 3, four_noisy) <= 50);
  CHECK(Simulation().false_alarms(1000, 5, four_noisy) <= 20);
}

TEST_CASE("a 3% slowdown of a 20 µs kernel among 32 is missed at most once in 200") {
  for (const int repeats : {3, 4, 5}) {
    Simulation simulation;
    int found = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      if (simulation.compare(repeats, 1.03, quiet)[0].shift == Shift::slower) ++found;
    }
    CAPTURE(repeats);
    CHECK(found >= (repeats == 3 ? 995 : 1000));
  }
}

TEST_CASE("noisy cases do not hide a slowdown in a steady one") {
  const auto all_but_first = [](int i) { return i == 0 ? 1.0 : 30.0; };
  Simulation simulation;
  for (int trial = 0; trial < 100; ++trial) {
    CHECK(simulation.compare(5, 1.03, all_but_first)[0].shift == Shift::slower);
  }
}

TEST_CASE("the interval is Student's, when the spread is over the floor") {
  Times times;
  for (int i = 0; i < 10; ++i) {
    times.before.push_back(1e6 * std::exp(i % 2 == 0 ? 0.01 : -0.01));
    times.after.push_back(1.1 * times.before.back());
  }
  const Ratio ratio = ratio_of(times);
  // t at 99% with 18 degrees of freedom, each side's deviation, and the error for a deviation of 1
  const double margin = 2.878 * 0.01 * std::sqrt(10.0 / 9) * std::sqrt(2.0 / 10);
  CHECK(ratio.basis == Basis::repeats);
  CHECK(ratio.estimate == doctest::Approx(1.1));
  CHECK(ratio.low == doctest::Approx(1.1 * std::exp(-margin)));
  CHECK(ratio.high == doctest::Approx(1.1 * std::exp(margin)));
}

TEST_CASE("a change must be both certain and past the threshold") {
  CHECK(ratio_of({{1e6, 1e6, 1e6}, {1.01e6, 1.01e6, 1.01e6}}).shift == Shift::same);
  CHECK(ratio_of({{1e6, 1e6, 1e6}, {1.01e6, 1.01e6, 1.01e6}}, 0.005).shift == Shift::slower);
  CHECK(ratio_of({{1e6, 1e6, 1e6}, {0.9e6, 0.9e6, 0.9e6}}).shift == Shift::faster);
  CHECK(ratio_of({{1e6, 1.2e6, 0.8e6}, {1.1e6, 1.3e6, 0.9e6}}).shift == Shift::inconclusive);
  CHECK(ratio_of({{1e6, 1.2e6, 0.8e6}, {1e6, 1.2e6, 0.8e6}}).shift == Shift::inconclusive);
}

TEST_CASE("repeats that agree to the tick do not make one tick a regression") {
  CHECK(ratio_of({{1024, 1024, 1024}, {1056, 1056, 1056}}).shift == Shift::inconclusive);
  CHECK(ratio_of({{20480, 20480, 20480}, {21504, 21504, 21504}}).shift == Shift::slower);
  const Medians uncertain{{{20480, 20480, 20480}, 0.014, 0.014},
                          {{21504, 21504, 21504}, 0.014, 0.014}};
  CHECK_FALSE(first_is_slower({uncertain}));
}

TEST_CASE("single runs are judged by a floor, which is wider for short kernels and for the CPU") {
  CHECK(ratio_of({{235'000}, {247'000}}).basis == Basis::floor);
  CHECK(ratio_of({{235'000}, {247'000}}).shift == Shift::slower);
  CHECK(ratio_of({{4000}, {4200}}).shift == Shift::inconclusive);
  CHECK(ratio_of({{235'000}, {247'000}, DeviceKind::cpu}).shift == Shift::inconclusive);
  CHECK(ratio_of({{235'000}, {350'000}, DeviceKind::cpu}).shift == Shift::slower);
}

TEST_CASE("more cases widen each interval") {
  const Medians one{{{235'000}}, {{240'000}}};
  CHECK(estimate_ratios(std::vector(1000, one), 0.02)[0].high >
        estimate_ratios({one}, 0.02)[0].high * 1.01);
}

TEST_CASE("a greater slowdown is never harder to find, whether of all repeats or of one") {
  std::mt19937_64 random(1);
  const auto between = [&](double low, double high) {
    return std::exp(std::uniform_real_distribution(std::log(low), std::log(high))(random));
  };
  int found = 0;
  for (int trial = 0; trial < 600; ++trial) {
    const double spread = between(0.001, 0.2);
    std::vector<Medians> cases =
        unchanged(trial % 2 == 0 ? 1 : 9, 1 + trial % 5, noise(random, spread));
    cases[0].after.error_above = cases[0].before.error_above = between(1e-4, 0.1);
    slow_down(cases[0], 1 + spread * between(1, 30));
    if (!first_is_slower(cases)) continue;
    ++found;
    CAPTURE(trial);
    cases[0].after.medians_ns.back() *= 1 + between(0.001, 100);
    CHECK(first_is_slower(cases));
    slow_down(cases[0], 1 + between(0.001, 1000));
    CHECK(first_is_slower(cases));
  }
  CHECK(found > 150);
}

TEST_CASE("if every new repeat is 1.5 times every old one, it is slower, however wild they are") {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Medians> cases =
        unchanged(1 + trial % 30, 1 + trial % 4, noise(random, 1), DeviceKind::cpu);
    cases[0].after.error_below = 0.5;
    slow_down(cases[0], 1.5 * std::ranges::max(cases[0].before.medians_ns) /
                            std::ranges::min(cases[0].after.medians_ns));
    CHECK(first_is_slower(cases));
  }
}

TEST_CASE("a clear slowdown is found with any number of repeats") {
  struct Machine {
    int cases;
    double spread, slowdown;
  };
  std::mt19937_64 random(3);
  for (const Machine machine : {Machine{30, 0.05, 2}, {300, 0.02, 2}, {30, 0.01, 1.25}}) {
    for (const int repeats : {1, 2, 3, 5}) {
      int found = 0;
      for (int trial = 0; trial < 60; ++trial) {
        std::vector<Medians> cases =
            unchanged(machine.cases, repeats, noise(random, machine.spread));
        slow_down(cases[0], machine.slowdown);
        found += first_is_slower(cases) ? 1 : 0;
      }
      INFO(machine.cases, " cases, ", machine.slowdown, " times, ", repeats, " repeats");
      CHECK(found >= 59);
    }
  }
  CHECK(ratio_of({{1e5, 1e5, 1e5, 4e5}, {2e5, 2e5, 2e5, 2e5}}).shift == Shift::slower);
}

TEST_CASE("medians that fall on two values, or vary normally, seldom raise an alarm") {
  std::mt19937_64 random(4);
  const auto two_values = [&] { return random() % 2 == 0 ? 1 : 1.06; };
  for (const int repeats : {2, 3, 5}) {
    int on_two = 0, on_normal = 0;
    for (int trial = 0; trial < 60; ++trial) {
      on_two += any_is_slower(unchanged(30, repeats, two_values)) ? 1 : 0;
      on_normal += any_is_slower(unchanged(30, repeats, noise(random, 0.05))) ? 1 : 0;
    }
    CAPTURE(repeats);
    CHECK(on_two <= 6);
    CHECK(on_normal == 0);
  }
}

TEST_CASE("an interval that is wide on one side counts on that side alone") {
  CHECK(first_is_slower({{{{1e5}, 0.5, 0}, {{1.2e5}, 0, 0.5}}}));
  CHECK_FALSE(first_is_slower({{{{1e5}, 0, 0}, {{1.2e5}, 0.5, 0}}}));
}

TEST_CASE("a lone case keeps to its confidence with few repeats") {
  std::mt19937_64 random(5);
  const auto factor = noise(random, 0.03);
  for (const auto& [before, after] : {std::pair{2, 2}, {1, 3}, {2, 3}, {3, 3}}) {
    int changes = 0;
    for (int trial = 0; trial < 4000; ++trial) {
      Times times{std::vector<double>(before), std::vector<double>(after)};
      for (auto* side : {&times.before, &times.after})
        std::ranges::generate(*side, [&] { return 1e6 * factor(); });
      const Shift shift = ratio_of(times).shift;
      changes += shift == Shift::slower || shift == Shift::faster ? 1 : 0;
    }
    INFO(before, " against ", after);
    CHECK(changes <= 52);  // 1%, and two standard deviations of the count
  }
}
