// No timer may report less than a kernel took, or pass a wrong one.
#include <doctest/doctest.h>

#include "trust/trials.hpp"

using namespace testing;

namespace {

const std::string spin = "ns = 100000";
const std::string events = "timer = 'events'", graph = "timer = 'graph', cache = 'warm'";
const std::string no_cupti = "GPUHOST_CUPTI=/nonexistent";

// The device's clock can be as coarse as a microsecond.
void check_reads_the_spin(const CaseLine& line) {
  INFO(line.id);
  CHECK(line.number("/time/median_ns") > 98e3);
  CHECK(line.number("/time/median_ns") < 130e3);
}

}  // namespace

TEST_CASE("each timer reads a known time with each cache mode, and the record names both" * ALONE) {
  for (const std::string timer : {"trace", "events"}) {
    std::vector<Trial> trials;
    const std::vector<std::string> caches{"cold", "warm", "dirty"};
    trials.reserve(caches.size());
    for (const std::string& cache : caches)
      trials.push_back({spin, "ok", {}, "cache = '" + cache + "'"});
    const Ran ran =
        check_trials("launches", trials, {.measure = few_launches() + "timer = '" + timer + "'"});
    for (std::size_t i = 0; i < caches.size(); ++i) {
      check_reads_the_spin(ran.cases[i]);
      CHECK(ran.cases[i].text("/timer") == timer);
      CHECK(ran.cases[i].text("/cache") == caches[i]);
      CHECK(ran.cases[i].text("/checked") == "every_launch");
    }
  }
}

TEST_CASE("the graph timer is warm only, and says that it checks the end of each replay" * ALONE) {
  const Ran ran =
      check_trials("launches", {{spin, "ok", {}, graph},
                                {spin, "skipped", {"warm"}, "timer = 'graph'"},
                                {"how = 'syncs_stream'", "skipped", {"synchronizes"}, graph},
                                {spin, "ok", {}, graph}});
  check_reads_the_spin(ran.cases[0]);
  CHECK(ran.cases[0].text("/checked") == "replay_end");
  CHECK(ran.cases[0].number("/time/batch") > 1);
  check_trials("in_place", {{"", "skipped", {"in-outs"}, graph}, {"", "ok", {}, events}});
}

TEST_CASE("a cold cache is slower than a warm one for data that fits in it" * ALONE) {
  const auto l2 = static_cast<std::int64_t>(gpu_attribute("l2_bytes"));
  const std::string small = "n = " + std::to_string(l2 / 64);
  const Ran ran = check_trials("wrong", {{small}, {small, "ok", {}, "cache = 'warm'"}},
                               {.measure = few_launches(100)});
  CHECK(ran.cases[0].number("/time/median_ns") > ran.cases[1].number("/time/median_ns"));
}

TEST_CASE("wrong results are wrong by any timer") {
  const std::string late = "fault = 'nine_ulps', from = 4";
  check_trials("wrong", {{late, "wrong", {"y[700]"}, events},
                         {late, "wrong", {"y[700]"}, graph},
                         {"fault = 'skips_last'", "wrong", {"y[1000]"}, graph},
                         {"", "ok", {}, graph}});
}

TEST_CASE("work on another stream is timed by the trace, and refused by events and graphs" *
          ALONE) {
  const std::string side = spin + ", how = 'side_stream'";
  const std::string ordered = spin + ", how = 'default_stream'";  // it waits for the host's stream
  std::vector<Trial> trials{{side},
                            {side, "skipped", {"another stream"}, events},
                            {side, "skipped", {"another stream"}, graph},
                            {ordered},
                            {ordered, "ok", {}, events},
                            {ordered, "skipped", {"no graph can capture"}, graph}};
  for (const std::string& timer : {std::string(), events, graph}) {
    trials.push_back({spin + ", how = 'joined_stream'", "ok", {}, timer});
  }
  const Ran ran = check_trials("launches", trials);
  for (const CaseLine& line : ran.cases) {
    if (line.status == "ok") check_reads_the_spin(line);
  }
  CHECK(ran.cases[0].has_finding("other_stream"));
}

TEST_CASE("without CUPTI the events timer stands in, says so, and still refuses what it misses" *
          ALONE) {
  const Ran ran = check_trials("launches",
                               {{spin},
                                {spin + ", how = 'side_stream'", "skipped", {"another stream"}},
                                {spin + ", how = 'default_stream'"},
                                {"how = 'nothing'", "error|wrong"},
                                {spin + ", how = 'joined_stream'"}},
                               {.environment = {no_cupti}});
  for (const CaseLine& line : ran.cases) {
    if (line.status == "ok") check_reads_the_spin(line);
  }
  CHECK(ran.cases[0].text("/timer") == "events");
  check_says(ran.err, {"CUPTI", "events"});
  check_says(ran.out, {"events"});
}

TEST_CASE("--profile launches one case once, checks it, and gives no time") {
  const Setting profile{.options = {"--profile"}};
  const Ran ran = check_trials("wrong", {{"fault = 'swapped', from = 2"}}, profile);
  CHECK(ran.cases[0].number("/launches") == 1);
  CHECK(ran.runs.at(0).text("/mode") == "profile");
  check_trials("wrong", {{"fault = 'swapped'", "wrong", {"y[700]"}}}, profile);
}
