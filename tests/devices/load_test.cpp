// Windows of a sustained load, on a made-up card.
#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <random>

#include "device/load_windows.hpp"

using gpuhost::device::LoadWindow, gpuhost::device::LoadWindows;

namespace {

using Curve = std::function<double(double seconds)>;

// The counter moves every 100 ms, and is noticed up to 20 ms late.
LoadWindows run_load(const Curve& launch_ms, const Curve& watts, double budget_s = 0.1,
                     unsigned seed = 1, bool is_brief = false) {
  std::mt19937 random(seed);
  LoadWindows windows({.budget_ns = budget_s * 1e9, .is_brief = is_brief});
  double now = 0, joules = 1e6, next_step = 0.03;
  while (!windows.is_done()) {
    const double took = launch_ms(now) / 1e3;
    while (next_step <= now + took) {
      const double late = static_cast<double>(random() % 20) / 1e3;
      windows.add_step({(next_step + late) * 1e9, joules + watts(now) * (next_step - now), 1400});
      next_step += 0.1;
    }
    joules += watts(now) * took;
    now += took;
    windows.add_launches(1, took * 1e9);
  }
  return windows;
}

Curve level(double value) {
  return [=](double) { return value; };
}

}  // namespace

TEST_CASE(
    "a load is measured once it has settled, with its power taken between the counter's steps") {
  const auto swing = [](double t) { return std::exp(-t / 2) * std::sin(6.6 * t) * 0.2; };
  for (unsigned seed = 0; seed < 50; ++seed) {
    const LoadWindows windows =
        run_load([&](double t) { return t < 0.2 ? 1.4 : 1.6 * (1 - swing(t)); },
                 [&](double t) { return 700 * (1 + swing(t)); }, 0.1, seed);
    REQUIRE(windows.has_settled());
    REQUIRE(windows.measured().size() == 3);
    for (const LoadWindow& window : windows.measured()) {
      CHECK(std::abs(window.launch_ns() / 1.6e6 - 1) < 0.01);
      CHECK(std::abs(window.watts / 700 - 1) < 0.025);
    }
  }
}

TEST_CASE("a load that keeps slowing is given up, and a budget lengthens one that has settled") {
  const LoadWindows slowing = run_load([](double t) { return 1 + t / 50; }, level(500));
  CHECK_FALSE(slowing.has_settled());
  CHECK(slowing.measured().size() == 3);
  CHECK(run_load(level(1), level(500), 7.5).measured().size() == 8);
}

TEST_CASE(
    "a load settles on a card with no energy counter, and with launches longer than a window") {
  const LoadWindows blind = run_load(level(1), level(NAN));
  CHECK(blind.has_settled());
  CHECK(std::isnan(blind.measured()[0].watts));
  CHECK(run_load(level(2500), level(300)).measured()[0].launch_ns() == 2.5e9);
}

TEST_CASE("a brief load is one window, which leaves out the burst at its start") {
  const auto capped = [](double t) { return t < 0.3 ? 1.0 : 1.25; };
  const std::vector<LoadWindow> measured = run_load(capped, level(700), 0, 1, true).measured();
  REQUIRE(measured.size() == 1);
  CHECK(measured[0].launch_ns() == doctest::Approx(1.25e6));
  CHECK(measured[0].busy_ns == doctest::Approx(1e9).epsilon(0.03));
}
