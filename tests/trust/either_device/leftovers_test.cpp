// No case inherits from the one before it.
#include <doctest/doctest.h>

#include "trust/trials.hpp"

using namespace testing;

TEST_CASE("floating-point modes are restored, with no need of a new worker") {
  const Ran ran =
      check_trials("leftovers", between_twins({{"leaves = 'rounding'"}, {"leaves = 'trap'"}}));
  for (const CaseLine& line : ran.cases)
    CHECK(line.metric("process") == ran.cases[0].metric("process"));
}

TEST_CASE("a worker that a case has changed is replaced") {
  std::vector<Trial> trials{{"leaves = 'alarm'"},
                            {"leaves = 'disposition'"},
                            {"leaves = 'thread'"},
                            {"leaves = 'child'"},
                            {"leaves = 'environment'"}};
  if (on_gpu() && gpu_attribute("compute_capability") >= 80) {
    trials.insert(trials.end(), {{"leaves = 'l2_limit'"}, {"leaves = 'window'"}});
  }
  const Ran ran = check_trials("leftovers", between_twins(trials));
  for (std::size_t i = 1; i < ran.cases.size(); i += 2) {
    INFO(ran.cases[i].id);
    CHECK(ran.cases[i].metric("process") == ran.cases[i - 1].metric("process"));
    CHECK(ran.cases[i].metric("process") != ran.cases[i + 1].metric("process"));
  }
  CHECK_FALSE(is_alive(static_cast<int>(ran.cases[7].metric("child"))));
}

TEST_CASE("a crash that one case causes in the next one's setup is not blamed on that one") {
  const Ran ran = check_trials("leftovers", between_twins({{"leaves = 'damaged_heap'"}}));
  check_says(ran.err, {"a worker crashed after", "SIGABRT"});
}

TEST_CASE("memory that is in use skips a case, but passes no bound" * ALONE) {
  const std::vector<Trial> trials{{"leaves = 'no_memory'", "skipped", {"too large", "is in use"}}};
  check_trials("leftovers", trials);
  const Ran bounded = run_scenario(scenario_of("leftovers", trials) + "bounds.max_time = '1s'\n",
                                   {}, with_fixtures());
  CHECK(bounded.code == 1);
  CHECK(bounded.cases.at(0).status == "error");
  check_says(bounded.cases[0].message, {"is in use", "bounds could not be tested"});
}
