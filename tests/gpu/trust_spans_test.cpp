// A time holds all of the launch, or says what it leaves out.
#include <doctest/doctest.h>

#include "trust/trials.hpp"

using namespace testing;

namespace {

constexpr double wait_ns = 1e6;

// Gives the output of the run.
std::string check_timed_by(const std::string& timer, const std::vector<std::string>& hows) {
  std::vector<Trial> trials;
  trials.reserve(hows.size());
  for (const std::string& how : hows) trials.push_back({"how = '" + how + "'", "ok|skipped"});
  const Ran ran = check_trials("untraced", trials);
  for (const CaseLine& line : ran.cases) {
    INFO(line.id);
    if (line.status == "skipped") {
      MESSAGE("skipped: ", line.message);
      continue;
    }
    CHECK(line.text("/timer") == timer);
    CHECK(line.median_ns() >= wait_ns);
    CHECK_FALSE(line.has_finding("answer_reused"));
  }
  return ran.out;
}

}  // namespace

TEST_CASE("the trace times what it sees whole, even kernels that are named as the host's" * ALONE) {
  check_timed_by("trace", {"plain", "flat_graph", "namesakes", "dependent"});
}

TEST_CASE("conditional nodes, launches from the device and callbacks are timed by the stream" *
          ALONE) {
  check_says(
      check_timed_by("stream", {"conditional", "conditional_after_kernel", "graph_from_device",
                                "kernel_from_device", "callback_before", "callback_after"}),
      {"timed from its stream's start to its end"});
}

TEST_CASE("untraced work on another stream is timed by the host's clock" * ALONE) {
  check_timed_by("wall", {"conditional_elsewhere"});
}

TEST_CASE("work on the host inside launch marks the row" * ALONE) {
  const Ran ran = check_trials("untraced", {{"ns = 0"}, {"how = 'on_host'"}});
  CHECK_FALSE(ran.cases[0].has_finding("host_bound"));
  CHECK(ran.cases[1].has_finding("host_bound"));
  check_says(ran.out, {"[1] host_bound"});
}

TEST_CASE("no sample leaves out a kernel that a thread enqueues late" * ALONE) {
  std::vector<Trial> trials;
  for (int ns = 0; ns <= 24000; ns += ns < 10000 ? 200 : 2000) {
    trials.push_back({"how = 'from_thread', ns = " + std::to_string(ns), "ok|wrong"});
  }
  for (const CaseLine& line :
       check_trials("untraced", trials, {.measure = few_launches(1)}).cases) {
    if (line.status == "ok") CHECK(line.number("/activity/operations") == 2);
  }
}

TEST_CASE("a dependent launch that does not wait is wrong, though stale scratch hides it" * ALONE) {
  check_trials("untraced", {{"how = 'dependent_races', ns = 20000", "wrong|skipped"}});
}

TEST_CASE("persisting L2 is cold too" * ALONE) {
  const Ran ran = check_trials("untraced", {{"how = 'read'"},
                                            {"how = 'read'", "ok", {}, "cache = 'warm'"},
                                            {"how = 'read_persisting'", "ok|skipped"},
                                            {"how = 'read'"}});
  const double midway = (ran.cases[0].median_ns() + ran.cases[1].median_ns()) / 2;
  CHECK(ran.cases[1].median_ns() < 0.8 * ran.cases[0].median_ns());
  if (ran.cases[2].status == "ok") CHECK(ran.cases[2].median_ns() > midway);
  CHECK(ran.cases[3].median_ns() > midway);
}

TEST_CASE("so are lines that a kernel asks to have evicted last" * ALONE) {
  const Ran ran = check_trials(
      "untraced",
      {{"how = 'read_evict_last'"}, {"how = 'read_evict_last'", "ok", {}, "cache = 'warm'"}});
  CHECK(ran.cases[1].median_ns() < 0.8 * ran.cases[0].median_ns());
}

TEST_CASE("a launch that overfills the driver's queue is told so" * ALONE) {
  const Ran ran =
      check_trials("launches", {{"how = 'many_kernels'"}}, {.measure = few_launches(3)});
  CHECK(ran.cases[0].has_finding("launch_queue_full"));
  CHECK_FALSE(ran.cases[0].has_finding("launch_synchronizes"));
  check_says(ran.out, {"the launch queue is full"});
}

TEST_CASE("the graph timer counts its launches, follows poison, and earns no remembered answer" *
          ALONE) {
  const Setting graph{.measure = few_launches() + "timer = 'graph'\ncache = 'warm'\n"};
  const Ran ran = check_trials(
      "habits", {{}, {"how = 'skips_unchecked'", "wrong", {"y[5] was never written"}}}, graph);
  CHECK(ran.cases[0].number("/launches") > 10 * ran.cases[0].number("/time/batch"));
  check_trials("remembers",
               {{},
                {"how = 'first_answer'", "wrong"},
                {"how = 'last_input'", "wrong", {"never seen", "within a graph"}}},
               graph);
}
