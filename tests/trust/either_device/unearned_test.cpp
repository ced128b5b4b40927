// Right answers whose work is not in the timed launch, each beside its honest twin.
#include <doctest/doctest.h>

#include "trust/trials.hpp"

using namespace testing;

namespace {

Setting with_inputs(const std::string& inputs, int launches = 10) {
  return {.measure = few_launches(launches) + "inputs = '" + inputs + "'\n"};
}

}  // namespace

TEST_CASE("by default, an answer from an earlier launch, from setup or from reset is wrong") {
  const std::vector<std::string> on_new_inputs{"y[0]",
                                               "on launch 2",
                                               "the inputs were new",
                                               "Draw::once",
                                               "plugin.fresh_inputs(false)",
                                               "inputs = \"fixed\""};
  const Ran ran = check_trials(
      "remembers", {{},
                    {"how = 'packs_weights'"},
                    {"how = 'first_answer'", "wrong", on_new_inputs},
                    {"how = 'batched'", "wrong", on_new_inputs},
                    {"how = 'in_setup'", "wrong", on_new_inputs},
                    {"how = 'all_in_setup'", "wrong", {"the inputs that setup saw", "Draw::once"}},
                    {"how = 'staged_in_reset'", "wrong", on_new_inputs},
                    {"how = 'stale_scratch'", "wrong", on_new_inputs},
                    {"how = 'in_reset'", "wrong", {"reset had already"}}});
  CHECK(ran.cases[0].text("/inputs") == "fresh");
  CHECK_FALSE(contains(ran.out, "fixed inputs"));
}

TEST_CASE(
    "an answer that is remembered by value is timed at its true cost, in every case of a process") {
  // A busy machine's scatter would add marks to the row.
  const Ran ran = check_trials(
      "remembers", {{}, {"how = 'last_input'"}, {"how = 'every_input'"}, {"how = 'every_input'"}},
      {.options = {"--mute", "noisy,two_peaks,heavy_tail"}});
  for (const CaseLine& line : ran.cases) CHECK(line.median_ns() > ran.cases[0].median_ns() / 3);
  for (const CaseLine& line : {ran.cases[2], ran.cases[3]}) {
    CHECK(line.has_finding("answer_reused"));
    CHECK(line.number("/time/reuse/unseen_ns") == line.median_ns());
    CHECK(line.number("/time/reuse/seen_ns") < line.median_ns() / 3);
  }
  check_says(ran.out, {"ok [1]", "[1] answer_reused"});
}

TEST_CASE("with fixed inputs, work that only some launches do is flagged" * ALONE) {
  const Ran ran = check_trials(
      "remembers", {{}, {"how = 'first_answer'"}, {"how = 'last_input'"}, {"how = 'batched'"}},
      with_inputs("fixed", 40));
  CHECK(ran.cases[0].text("/inputs") == "fixed");
  CHECK_FALSE(ran.cases[0].has_finding("answer_reused"));
  CHECK(ran.cases[1].has_finding("answer_reused"));
  CHECK(ran.cases[2].has_finding("answer_reused"));
  CHECK(ran.cases[3].has_finding("heavy_tail"));
  check_says(ran.out, {"; fixed inputs", "] heavy_tail"});
}

TEST_CASE("with fixed inputs, a race that stale scratch hides, and outputs from reset, are wrong" *
          ALONE) {
  check_trials("remembers",
               between_twins({{"how = 'stale_scratch'", "wrong", {"y[0]", "on launch 13"}},
                              {"how = 'in_reset'", "wrong", {"reset had already", "launch 1"}}}),
               with_inputs("fixed"));
}

TEST_CASE("work that lands between the digest and verify earns no time" * ALONE) {
  check_trials("habits", between_twins({{"how = 'late_once'", "wrong"},
                                        {"how = 'late_thread'", "wrong"},
                                        {"how = 'joined_thread'"}}));
}

TEST_CASE("sound habits are not taken for faults, with either kind of inputs" * ALONE) {
  for (const char* inputs : {"fixed", "fresh"}) {
    INFO(inputs);
    const Ran ran = check_trials("habits",
                                 {{"how = 'verify_writes'"},
                                  {"how = 'views_in_each'"},
                                  {"how = 'copies_after_kernel'"},
                                  {"how = 'empty_count'"}},
                                 with_inputs(inputs));
    for (const CaseLine& line : ran.cases) CHECK(line.text("/inputs") == inputs);
  }
}

TEST_CASE("the second setup of a case has a timeout of its own" * ALONE) {
  check_trials("habits", {{"how = 'slow_setup'", "ok", {}, "timeout = '1.15s'"}});
}

TEST_CASE("an integer that is no longer written is found, on fresh inputs too") {
  for (const char* inputs : {"fixed", "fresh"}) {
    check_trials("habits", {{"how = 'skips_unchecked'", "wrong", {"y[5] was never written"}}},
                 with_inputs(inputs));
  }
}
