// What a caller pays: the time with no tracer in it, the time for each call, and the memory.
#include <doctest/doctest.h>

#include "trust/trials.hpp"

using namespace testing;

TEST_CASE("a chain is sampled untraced, unless it leaves its stream at any point" * ALONE) {
  const std::string chain = "kernels = 40", side = chain + ", how = 'side_stream', ns = 1000000";
  const Ran ran = check_trials("callers", {{chain}, {}, {side}, {side + ", from = 7"}});
  CHECK(ran.cases[0].median_ns() < ran.cases[0].number("/time/traced_ns"));
  CHECK(ran.cases[0].median_ns() > 100e3);
  for (const std::size_t i : {1, 2, 3}) CHECK_FALSE(ran.cases[i].has("/time/traced_ns"));
  for (const std::size_t i : {2, 3}) CHECK(ran.cases[i].median_ns() >= 1e6);
}

TEST_CASE("a call takes the longer of the host's time and the device's" * ALONE) {
  const Ran ran = check_trials(
      "callers",
      {{}, {"how = 'side_stream'"}, {"", "ok", {}, "timer = 'events'"}, {"how = 'sleeps'"}},
      {.measure = ""});
  for (const std::size_t i : {0, 1, 2}) {
    CHECK(ran.cases[i].number("/time/call_ns") == doctest::Approx(100e3).epsilon(0.1));
    CHECK_FALSE(ran.cases[i].has_finding("host_bound"));
  }
  CHECK(ran.cases[1].text("/time/call_checked") == "every_launch");
  CHECK(ran.cases[3].number("/time/call_ns") > 1e6);
  CHECK(ran.cases[3].has_finding("host_bound"));
  check_says(ran.out, {"per call"});
}

TEST_CASE("the peak is the most that a launch holds at once, and is absent where it is hidden") {
  const Ran ran = check_trials(
      "callers", {{}, {"how = 'allocates'"}, {"how = 'pools'"}, {"how = 'graph_allocates'"}});
  CHECK(ran.cases[0].number("/peak_bytes") == 0);
  for (const std::size_t i : {1, 2}) CHECK(ran.cases[i].number("/peak_bytes") == 48 << 20);
  CHECK_FALSE(ran.cases[3].has("/peak_bytes"));
  CHECK_FALSE(check_trials("callers", {{}}, {.environment = {"GPUHOST_CUPTI=/nonexistent"}})
                  .cases[0]
                  .has("/peak_bytes"));
}

TEST_CASE("--kernels lists a launch's kernels, under names that tell them apart") {
  check_says(check_trials("callers", {{"kernels = 5"}}, {.options = {"--kernels"}}).out,
             {"count_once", "idle<0>", "idle<1>", "share"});
}

TEST_CASE("a kernel of very many wide blocks reads as it does by events" * ALONE) {
  const Ran ran = run_scenario(R"(
    [[bench]]
    plugin = "shared_fill"
    variants = ["indexed"]
    params = { stores = 10, grid_x = 512, grid_y = 512, block = 512 }
    measure = { timer = ["trace", "events"] })");
  REQUIRE(ran.cases.size() == 2);
  CHECK(ran.cases[0].median_ns() == doctest::Approx(ran.cases[1].median_ns()).epsilon(0.05));
}
