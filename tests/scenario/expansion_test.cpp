#include <doctest/doctest.h>

#include <filesystem>
#include <random>

#include "core/hash.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "scenario/planning.hpp"
#include "support/program.hpp"

using namespace gpuhost;
using namespace gpuhost::scenario;
using namespace testing;

namespace {

// The values that `key = text` expands to, joined by spaces.
std::string values_of(const std::string& key, const std::string& text) {
  const Plan plan = plan_of(grid("params." + key + " = " + text));
  Strings values;
  for (const Case& each : plan.cases) values.push_back(show_value(each.params.at(0).value));
  return join(values, " ");
}

}  // namespace

TEST_CASE("a bench that only names a plugin runs its sound variants under the plugin's name") {
  const Plan plan = plan_of(sum_bench);
  CHECK(ids_of(sum_bench) == Strings{"sum/fast", "sum/plain"});
  CHECK(plan.cases.at(0).variant == 1);
  CHECK(plan.benches.at(0).expect.at(1) == std::vector{Status::ok});
  CHECK(plan.scenarios.at(0).name == "s");
  CHECK(plan.scenarios.at(0).hash == hash_text(sum_bench));
}

TEST_CASE("lists multiply in the file's order, with variants innermost in the order given") {
  CHECK(ids_of(sum("name = 'dot'\nvariants = ['plain', 'racy']\n"
                   "[bench.params]\ntype = ['f64', 'f32']\nn = [4, '2^20']")) ==
        Strings{"dot/plain/type=f64/n=4", "dot/racy/type=f64/n=4", "dot/plain/type=f64/n=1048576",
                "dot/racy/type=f64/n=1048576", "dot/plain/type=f32/n=4", "dot/racy/type=f32/n=4",
                "dot/plain/type=f32/n=1048576", "dot/racy/type=f32/n=1048576"});
}

TEST_CASE("each point is crossed with the params, and comes first in the id") {
  CHECK(ids_of(grid("params.flag = [true, false]\npoints = [{rows = 1, cols = 2}, {cols = 3}]")) ==
        Strings{"grid/v/rows=1/cols=2/flag=true", "grid/v/rows=1/cols=2/flag=false",
                "grid/v/cols=3/flag=true", "grid/v/cols=3/flag=false"});
}

TEST_CASE("an id names the cache and timer only where they are not the default") {
  const std::string text = grid("measure = {cache = ['cold', 'warm'], timer = ['trace', 'graph']}");
  CHECK(ids_of(text) == Strings{"grid/v", "grid/v/timer=graph", "grid/v/cache=warm",
                                "grid/v/cache=warm/timer=graph"});
  CHECK(plan_of(text).cases.back().cache == Cache::warm);
  CHECK(plan_of(text).cases.back().timer == Timer::graph);
}

TEST_CASE("text is percent-encoded in an id and left alone in the parameter") {
  const Case only = plan_of(grid(R"(params.label = "a/b=5%\n\u009b é")")).cases.at(0);
  CHECK(only.id == "grid/v/label=a%2Fb%3D5%25%0A%C2%9B é");
  CHECK(show_value(only.params.at(0).value) == "a/b=5%\n\u009b é");
}

TEST_CASE("numbers take the parameter's type however they are spelt") {
  CHECK(values_of("offset", "[1e6, 2_000_000, '16 Mi', 0x10, '-2^63', 3.0]") ==
        "1000000 2000000 16777216 16 -9223372036854775808 3");
  CHECK(values_of("alpha", "[2, 0.5, '1e-7', '1Ki', -0.0]") == "2 0.5 1e-07 1024 0");
  CHECK(plan_of(grid("params.alpha = 2")).cases.at(0).params.at(0).value == Value(2.0));
}

TEST_CASE("a sweep includes its end if it lands on it") {
  CHECK(values_of("offset", "{from = '1Ki', to = '16Ki', times = 4}") == "1024 4096 16384");
  CHECK(values_of("offset", "{from = 1, to = 999, times = 10}") == "1 10 100");
  CHECK(values_of("offset", "{from = -2, to = 5, step = 3}") == "-2 1 4");
  CHECK(values_of("offset", "{from = 1, to = 8, times = 1.4142}") == "1 2 3 4 6 8");
  CHECK(values_of("offset", "[7, {from = 1, to = 2, step = 1}]") == "7 1 2");
  CHECK(values_of("alpha", "{from = -0.3, to = 0.3, step = 0.1}") ==
        "-0.3 -0.2 -0.1 0 0.1 0.2 0.3");
  CHECK(values_of("alpha", "{from = 0.001, to = 1, times = 10}") == "0.001 0.01 0.1 1");
}

TEST_CASE("a sweep across the whole range of 64 bits does not overflow") {
  CHECK(values_of("offset", "{from = '-2^63', to = '2^63-1', step = '2^63-1'}") ==
        "-9223372036854775808 -1 9223372036854775806");
  CHECK(values_of("offset", "{from = '2^61', to = '2^63-1', times = 2}") ==
        "2305843009213693952 4611686018427387904");
  CHECK(values_of("offset", "{from = 2, to = '2^63-1', times = 1e300}") == "2");
}

TEST_CASE("random sweeps give what a plain loop gives, crossed into unique ids") {
  std::mt19937 random(1);
  const auto draw = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (int round = 0; round < 100; ++round) {
    const int from = draw(1, 50), to = from + draw(0, 300), step = draw(5, 60), times = draw(2, 5);
    const std::string ends = "{from = " + std::to_string(from) + ", to = " + std::to_string(to);
    Strings expected;
    for (int rows = from; rows <= to; rows += step) {
      for (int cols = from; cols <= to; cols *= times) {
        expected.push_back("grid/v/rows=" + std::to_string(rows) + "/cols=" + std::to_string(cols));
      }
    }
    std::string text = grid("params.rows = ");
    text += ends + ", step = " + std::to_string(step) + "}\nparams.cols = ";
    text += ends + ", times = " + std::to_string(times) + "}";
    CHECK(ids_of(text) == expected);
  }
}

TEST_CASE("a bench's measure table overrides the file's key by key") {
  const Plan plan = plan_of(
      "[measure]\ncache = 'dirty'\ntimeout = '2 min'\nprecision = '1%'\nmin_samples = 50\n" +
      sum("[bench.measure]\ninputs = 'fresh'\nbudget = '20ms'\nmin_launches = 1e3\nmax_samples = "
          "20\n") +
      grid(""));
  const Sampling& own = plan.benches.at(0).sampling;
  CHECK(plan.benches.at(0).timeout_ns == 120e9);
  CHECK(own.inputs == OpenEnum(Inputs::fresh));
  CHECK_FALSE(plan.benches.at(1).sampling.inputs);
  CHECK(own.precision == 0.01);
  CHECK(own.budget_ns == 20e6);
  CHECK(own.min_launches == 1000);
  CHECK(own.min_samples == 20);
  CHECK(plan.benches.at(1).sampling.min_samples == 50);
  CHECK(plan.benches.at(1).sampling.budget_ns == Sampling().budget_ns);
  CHECK(plan.cases.back().id == "grid/v/cache=dirty");
}

TEST_CASE("bounds are read in their units") {
  const Bounds bounds =
      plan_of(sum("bounds = {min_peak_share = '80%', min_gbps = 2500, max_time = '1.5us'}"))
          .benches.at(0)
          .bounds;
  CHECK(bounds.min_peak_share == 0.8);
  CHECK(bounds.min_gbps == 2500.0);
  CHECK(bounds.max_time_ns == 1500.0);
  CHECK_FALSE(bounds.min_gflops);
}

TEST_CASE("expect is given by variant, or once for all") {
  using Lists = std::vector<std::vector<Status>>;
  const auto expect_of = [](const std::string& text) {
    return plan_of(sum("variants = ['racy', 'fast']\nexpect = " + text)).benches.at(0).expect;
  };
  CHECK(expect_of("{racy = ['wrong', 'crashed']}") ==
        Lists{{Status::wrong, Status::crashed}, {Status::ok}, {Status::ok}});
  CHECK(expect_of("'timeout'") == Lists(3, {Status::timeout}));
}

TEST_CASE("two builds of a plugin are named by path, and one is the other's baseline") {
  const TempDir folder;
  const std::string path = folder.write("my scénarios/ab.toml", R"(
    plugin_dirs = ["../more", "/opt/absent"]
    bench = [{name = "old", plugin = "old/sum.so"},
             {name = "new", plugin = "sum.so", baseline = "old/fast"},
             {name = "again", plugin = "sum.so", baseline = "plain"}])");
  const std::string root = std::filesystem::canonical(folder.path());
  Strings asked;
  const Plan plan = make_plan({{path}}, [&](const std::string& name, const Strings& folders) {
    asked.push_back(name);
    CHECK(folders == Strings{root + "/more", "/opt/absent"});
    return fake_plugin(name, folders);
  });
  CHECK(asked == Strings{root + "/my scénarios/old/sum.so", root + "/my scénarios/sum.so"});
  CHECK(plan.benches.at(1).record.plugin == "sum");
  CHECK(plan.benches.at(1).record.baseline == "fast");
  CHECK(plan.benches.at(1).record.baseline_bench == "old");
  CHECK(plan.benches.at(2).record.baseline_bench.empty());
}

TEST_CASE("--set replaces a parameter in its place, in every bench that has it") {
  const std::string text =
      sum("variants = 'fast'\nparams = {n = [1, 2], type = 'f32'}\n") + grid("");
  CHECK(ids_of(text, {{"n=1Ki,2^3", "type=f64", "flag=true"}}) ==
        Strings{"sum/fast/n=1024/type=f64", "sum/fast/n=8/type=f64", "grid/v/type=f64/flag=true"});
}

TEST_CASE("--set folds the points that it makes equal") {
  const std::string text =
      grid("points = [{rows = 1, cols = 5}, {cols = 5, rows = 2}, {rows = 3, cols = 6}]");
  CHECK(ids_of(text, {{"rows=7,8"}}) == Strings{"grid/v/rows=7/cols=5", "grid/v/rows=8/cols=5",
                                                "grid/v/rows=7/cols=6", "grid/v/rows=8/cols=6"});
}

TEST_CASE("--set reaches measure keys, unless the plugin has a parameter of that name") {
  const std::string text = grid("measure.cache = 'dirty'");
  const Plan plan = plan_of(text, {{"cache=cold,warm", "budget=7", "measure.budget=1s"}});
  CHECK(plan.cases.at(0).id == "grid/v/budget=7");
  CHECK(plan.cases.at(1).id == "grid/v/budget=7/cache=warm");
  CHECK(plan.benches.at(0).sampling.budget_ns == 1e9);
  CHECK(plan_of(sum_bench, {{"budget=2s"}}).benches.at(0).sampling.budget_ns == 2e9);
}

TEST_CASE("a filter drops the benches that it empties") {
  const Plan plan = plan_of(sum("") + grid(""), {.filter = "^grid"});
  REQUIRE(plan.benches.size() == 1);
  CHECK(plan.benches[0].record.name == "grid");
  CHECK(plan.cases.at(0).bench == 0);
}

TEST_CASE("a value need only suit the benches that the filter keeps") {
  const std::string text = sum("") + grid("");
  CHECK(ids_of(text, {{"type=i32"}, "fast"}) == Strings{"sum/fast/type=i32"});
  CHECK(contains(refusal_of(text, {{"type=i32"}, "/v"}), R"(type = "i32" is unknown)"));
  CHECK(contains(refusal_of(text, {{"n=abc"}, "n=4"}), R"(n = "abc")"));
  CHECK(contains(refusal_of(text, {{"rows=4"}, "fast"}), "no bench to be run has"));
}

TEST_CASE("a filter understands the usual regular expressions") {
  const auto count = [](const char* filter) {
    return ids_of(sum("name = 'a-b.c'\nparams.n = [4, 40, 400]"), {.filter = filter}).size();
  };
  CHECK(count("") == 6);
  CHECK(count(R"(n=\d{2}$)") == 2);
  CHECK(count(R"(n=4\b)") == 2);
  CHECK(count(R"(^[\w\-]+\.c\/(?:fast|slow).*?0)") == 2);
  CHECK(count(R"(/[^\d\]/]{5}\S[[:alpha:]])") == 3);
  CHECK(count(R"(fast\/n\=400|\(|\\|\^|\[)") == 1);
}

TEST_CASE("a bench's report table adds to the file's") {
  const Plan plan = plan_of("report.mute = 'noisy'\n" +
                            sum("report = {lessons = true, mute = ['few_blocks']}\n") + grid(""));
  CHECK(plan.benches[0].record.display.value().lessons);
  CHECK(plan.benches[0].record.display.value().muted == Strings{"noisy", "few_blocks"});
  CHECK_FALSE(plan.benches[1].record.display.value().lessons);
  CHECK(contains(refusal_of("report.mute = 'loud'\n" + sum("")),
                 "s.toml:1:15: mute = \"loud\" is unknown"));
}

TEST_CASE("a precision that reads like a percentage draws a warning") {
  CHECK(plan_of("measure.precision = 1\n" + sum(""))
            .warnings.at(0)
            .ends_with(R"(s.toml:1:21: precision = 1 means 100%; for 1%, write "1%")"));
  CHECK(plan_of(sum("") + grid(""), {.set = {"precision=0.5"}}).warnings.size() == 1);
  CHECK(
      plan_of("measure.precision = '100%'\n" + sum("measure.precision = 0.01\n")).warnings.empty());
}

TEST_CASE("a baseline that matches nothing draws a warning") {
  const std::string holder = sum("params = {n = [1, 2], type = 'f64'}\n");
  const std::string bench = grid("baseline = 'sum/fast'\nparams.rows = [5, 6]\n");
  CHECK(plan_of(holder + bench + "params.type = 'f64'\n").warnings.empty());
  CHECK(plan_of(holder + bench).warnings ==
        Strings{"the baseline sum/fast matches no case of grid, so there are no speed-ups; give "
                "both the same type, cache and timer"});
  CHECK(plan_of(sum("baseline = 'fast'\n"), {.filter = "plain"})
            .warnings.at(0)
            .ends_with("the filter leaves it out"));
}
