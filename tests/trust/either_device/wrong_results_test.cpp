// Wrong results, each beside its correct twin. With verify = 'first' the plugin looks at y[0]
// alone, so whatever is found is found by the host.
#include <doctest/doctest.h>

#include "trust/trials.hpp"

using namespace testing;

TEST_CASE("an output that is not wholly written is wrong, whatever was in it before") {
  check_trials(
      "wrong",
      {{"fault = 'none'"},
       {"fault = 'writes_nothing'", "wrong", {"y[0]", "launch 1"}},
       {"fault = 'none', verify = 'first'"},
       {"fault = 'skips_half', verify = 'first'", "wrong", {"y[500]", "written", "launch 1"}},
       {"fault = 'skips_last', verify = 'first'", "wrong", {"y[1000]", "written"}},
       {"fault = 'skips_last', verify = 'first', type = 'f64'", "wrong", {"y[1000]", "written"}},
       {"fault = 'skips_last', verify = 'first', type = 'f16'", "wrong", {"y[1000]", "written"}},
       {"fault = 'skips_last', verify = 'first', type = 'i32'", "wrong", {"y[1000]", "written"}},
       {"fault = 'skips_last', verify = 'first', type = 'u8'", "wrong", {"y[1000]", "written"}},
       {"fault = 'skips_last', verify = 'first', pinned = true", "wrong", {"y[1000]", "written"}},
       {"fault = 'accumulates'", "wrong", {"y[0]"}},
       {"fault = 'accumulates', type = 'i32'", "wrong", {"y[0]"}}});
}

TEST_CASE("right answers that look like poison or gaps pass") {
  check_trials("wrong", {{"type = 'u8', input = 'bits', n = 100001"},
                         {"type = 'i32', input = 'bits'"},
                         {"type = 'f64'"},
                         {"type = 'f16'"},
                         {"type = 'bf16'"},
                         {"pinned = true"},
                         {"fault = 'skips_half', verify = 'first', allow = 'sparse'"},
                         {"fault = 'skips_half', verify = 'first', allow = 'sparse', type = 'i32'"},
                         {"fault = 'infinity', verify = 'first', allow = 'non_finite'"},
                         {"fault = 'nan', verify = 'first', allow = 'non_finite'"}});
}

TEST_CASE("a kernel that is right only on its first launch is wrong on its second") {
  check_trials(
      "wrong",
      {{"fault = 'writes_nothing', from = 2", "wrong", {"y[0]", "launch 2"}},
       {"fault = 'writes_nothing', from = 2, type = 'i32'", "wrong", {"y[0]", "launch 2"}},
       {"fault = 'skips_last', from = 2, verify = 'first'", "wrong", {"y[1000]"}},
       {"fault = 'skips_last', from = 4, verify = 'first', type = 'i32'", "wrong", {"y[1000]"}},
       {"fault = 'zeros', from = 2", "wrong", {"y[0]: got 0", "launch 2"}}});
}

TEST_CASE("NaN and infinity are wrong in every float type") {
  std::vector<Trial> trials;
  for (const std::string type : {"f16", "bf16", "f32", "f64"}) {
    const std::string params = "verify = 'first', type = '" + type + "'";
    trials.push_back({params + ", fault = 'nan'", "wrong", {"y[700]", "NaN", "launch 1"}});
    trials.push_back({params + ", fault = 'infinity'", "wrong", {"y[700]", "inf", "launch 1"}});
  }
  check_trials("wrong", trials);
}

TEST_CASE("zeros for tiny values, swapped neighbours and a few ulps too many are wrong") {
  check_trials(
      "wrong",
      {{"input = 'tiny'"},
       {"input = 'tiny', fault = 'zeros'", "wrong", {"y[0]: got 0", "1001 of 1001 differ"}},
       {"fault = 'swapped'", "wrong", {"y[700]: got ", "2 of 1001 differ"}},
       {"fault = 'swapped', type = 'i32'", "wrong", {"y[700]: got ", "(tolerance 0)"}},
       {"fault = 'two_ulps'"},
       {"fault = 'nine_ulps'", "wrong", {"y[700]: got ", "expected ", "tolerance "}}});
}

TEST_CASE("a long f32 sum passes in any order, and fails if one element is left out") {
  const std::string n = on_gpu() ? "n = '2^28', " : "n = '2^20', ";
  const std::string lanes = on_gpu() ? "lanes = 65536" : "lanes = 1";
  const std::string many_lanes = on_gpu() ? "lanes = '2^20'" : "lanes = 1024";
  std::vector<Trial> trials;
  for (const std::string& input : {n + "input = 'real', ", n + "input = 'positive', "}) {
    trials.push_back({input + lanes});
    trials.push_back({input + many_lanes + ", strided = false"});
  }
  const std::string whole = n + "input = 'whole', " + many_lanes;
  trials.push_back({whole});
  trials.push_back({whole + ", dropped = 1", "wrong", {"total[0]: got ", "(tolerance 0)"}});
  trials.push_back({n + many_lanes + ", dropped = '2^19'", "wrong", {"total[0]: got "}});
  check_trials("sums", trials, {.measure = few_launches(3)});
}

TEST_CASE("a verify that checks nothing, or accepts poison, is an error") {
  check_trials("wrong", {{"verify = 'nothing'", "error", {"verify", "checks nothing"}},
                         {"verify = 'anything'", "error", {"verify", "poison"}},
                         {"verify = 'anything', type = 'i32'", "error", {"verify", "poison"}},
                         {"verify = 'nan_blind'", "error", {"verify", "poison"}},
                         {"verify = 'first'"}});
}

TEST_CASE("a kernel that works in place starts afresh each time, and may not drift") {
  const Ran ran = check_trials("in_place", {{"fault = 'none'"},
                                            {"fault = 'drifts'", "wrong", {"y[0]", "launch 2"}},
                                            {"fault = 'skips_last'", "wrong", {"y[1000]"}},
                                            {"fault = 'accepts_anything'", "error", {"verify"}}});
  CHECK(ran.cases[0].text("/checked") == "every_launch");
}

TEST_CASE("a plugin with memory of its own is checked first and last, and labelled so") {
  const Ran ran = check_trials(
      "in_place", {{"memory = 'own'"},
                   {"memory = 'mixed'"},
                   {"memory = 'own', fault = 'drifts'", "wrong", {"y[0]", "launch"}},
                   {"memory = 'mixed', fault = 'drifts'", "wrong", {"y[0]", "launch"}},
                   {"memory = 'own', fault = 'skips_last'", "wrong", {"y[1000]", "launch 1"}},
                   {"memory = 'own', fault = 'accepts_anything'", "error", {"verify"}}});
  CHECK(ran.cases[0].text("/checked") == "first_and_last");
  CHECK(ran.cases[1].text("/checked") == "first_and_last");
  check_says(ran.out, {"first and last"});
}

TEST_CASE("a kernel that changes its input is wrong, even once and late") {
  const std::string fault = "fault = 'changes_input', verify = 'first'";
  check_trials("wrong", {{fault, "wrong", {"input", "x[700]", "launch 1"}},
                         {fault + ", type = 'u8'", "wrong", {"input", "x[700]"}},
                         {fault + ", pinned = true", "wrong", {"input", "x[700]"}},
                         {fault + ", from = 7, until = 7", "wrong", {"input", "x[700]"}},
                         {fault + ", from = 7, until = 7, n = '5Mi'", "wrong", {"input", "x[700]"}},
                         {"fault = 'changes_input'", "wrong", {"input", "x[700]"}},
                         {"fault = 'none'"}});
}

TEST_CASE("a write one element outside a buffer is wrong, and names the buffer") {
  check_trials(
      "wrong",
      {{"fault = 'writes_before'", "wrong", {"y[-1]", "before the start", "launch 1"}},
       {"fault = 'writes_after'", "wrong", {"y[1001]", "past the end", "launch 1"}},
       {"fault = 'writes_after', type = 'u8'", "wrong", {"y[1001]", "past the end"}},
       {"fault = 'writes_after', pinned = true", "wrong", {"y[1001]", "past the end"}},
       {"fault = 'writes_after', from = 7, until = 7", "wrong", {"y[1001]", "past the end"}},
       {"fault = 'writes_after_input'", "wrong", {"x[1001]", "past the end"}},
       {"fault = 'uses_slack'", "wrong", {"y[1000]"}},
       {"fault = 'uses_slack', type = 'i32'", "wrong", {"y[1000]"}},
       {"fault = 'none'"}});
}

TEST_CASE("a step past a buffer that ends at a page crashes, and the next case runs") {
  const auto naming = [](const char* buffer) {
    return on_gpu() ? std::vector<std::string>{"illegal", "launch"}
                    : std::vector<std::string>{buffer, "past", "launch"};
  };
  check_trials("wrong", {{"n = 1024"},
                         {"n = 1024, fault = 'reads_after'", "crashed", naming("x[1024]")},
                         {"n = 1024, fault = 'writes_after'", "crashed", naming("y[1024]")},
                         {"n = '2^19', fault = 'writes_before'", "wrong", {"y[-1]"}},
                         {"n = 1024"}});
}

TEST_CASE("one bad launch among two hundred is found, and named") {
  const Ran ran = check_trials(
      "wrong",
      {{"fault = 'none'"},
       {"fault = 'nine_ulps', from = 137, until = 137", "wrong", {"y[700]", "launch 137"}},
       {"fault = 'swapped', from = 200, until = 200", "wrong", {"y[700]", "launch 200"}},
       {"fault = 'skips_last', type = 'i32', from = 64, until = 64", "wrong", {"launch 64"}},
       {"fault = 'two_ulps', from = 137, until = 137"}},
      {.measure = few_launches(200)});
  CHECK(ran.cases[0].count("/time/samples_ns") == 200);
}

TEST_CASE("a precise median does not end a case before two hundred launches") {
  const Ran ran = check_trials(
      "wrong", {{"fault = 'nine_ulps', from = 199, until = 199", "wrong", {"launch 199"}}},
      {.measure = "cache = 'warm'\nprecision = 0.5\nbudget = '30s'"});
  check_says(ran.out, {"wrong", "y[700]"});
}
