#include "analysis/compare/comparison.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "core/strings.hpp"
#include "records.hpp"
#include "support/program.hpp"

using namespace gpuhost;
using namespace gpuhost::analysis;
using testing::contains;
using testing::failed_case;
using testing::timed_case;

namespace {

Results results_of(std::vector<CaseRecord> cases) {
  return {.runs = {testing::plain_run()}, .cases = std::move(cases)};
}

// One case on each host's card, as merge leaves them.
Results fleet(const std::vector<std::pair<std::string, double>>& medians) {
  Results results;
  for (const auto& [host, median_ns] : medians) {
    results.cases.push_back(timed_case("copy/tuned", median_ns));
    results.cases.back().run = results.runs.size();
    results.runs.push_back(testing::plain_run(host));
  }
  return results;
}

std::string verdicts(const Results& before, const Results& after) {
  std::vector<std::string> words;
  for (const ComparedCase& compared : compare(before, after, {}).cases) {
    words.push_back((compared.device.empty() ? compared.id : compared.device) + ' ' +
                    name_of(compared.verdict));
  }
  return join(words, ", ");
}

std::string warnings(const Results& before, const Results& after) {
  return join(compare(before, after, {}).warnings, "\n");
}

}  // namespace

TEST_CASE("each case gets a verdict, and regressions come first") {
  const Results before = results_of(
      {timed_case("a", 1e6), timed_case("b", 1e6), timed_case("c", 1e6), timed_case("d", 1e6),
       timed_case("e", 1e6), timed_case("f", 2000), failed_case("g", Status::wrong),
       failed_case("h", Status::wrong), timed_case("i", 1e6), timed_case("j", 1e6)});
  const Results after =
      results_of({timed_case("a", 1.001e6), timed_case("b", 1.1e6), timed_case("c", 0.5e6),
                  failed_case("d", Status::crashed), timed_case("f", 2100), timed_case("g", 1e6),
                  failed_case("h", Status::crashed), failed_case("i", Status::skipped),
                  timed_case("j", 2e6), timed_case("k", 1e6)});
  CHECK(verdicts(before, after) ==
        "d broken, i broken, e missing, j slower, b slower, c faster, g fixed, k added, "
        "f inconclusive, a same, h untimed");
  CHECK(compare(before, after, {}).regressions() == 5);
  CHECK(warnings(before, after).empty());
}

TEST_CASE("one failed repeat breaks a case") {
  CaseRecord unlucky = failed_case("a", Status::wrong);
  unlucky.repeat = 1;
  CHECK(verdicts(results_of({timed_case("a", 1e6)}),
                 results_of({timed_case("a", 1e6), unlucky, timed_case("a", 1e6, 2)})) ==
        "a broken");
}

TEST_CASE("a median that its own run was unsure of proves no change") {
  Results after = results_of({timed_case("a", 1.1e6)});
  after.cases[0].time->ci95_ns = {0.9e6, 1.3e6};
  CHECK(verdicts(results_of({timed_case("a", 1e6)}), after) == "a inconclusive");
}

TEST_CASE("a file is the same as itself, with a warning") {
  const Results results = results_of({timed_case("a", 2000)});
  CHECK(verdicts(results, results) == "a same");
  CHECK(contains(warnings(results, results), "very same measurements"));
}

TEST_CASE("several devices are compared card by card") {
  const Results before = fleet({{"a", 1e6}, {"b", 2e6}, {"c", 1e6}});
  CHECK(verdicts(before, fleet({{"c", 1.2e6}, {"b", 2.001e6}, {"a", 1.001e6}})) ==
        "c:0 slower, a:0 same, b:0 same");
  CHECK(verdicts(before, fleet({{"c", 1.001e6}, {"a", 1.001e6}})) ==
        "b:0 missing, a:0 same, c:0 same");

  const Results replaced = fleet({{"a", 1.001e6}, {"c", 1.001e6}, {"d", 1e6}, {"e", 1e6}});
  CHECK(verdicts(before, replaced) == "d:0 faster, e:0 added, a:0 same, c:0 same");
  CHECK(contains(warnings(before, replaced), "the card differs: was GPU-b, is GPU-d"));
}

TEST_CASE("joined runs on one card, and repeats resumed on another, are one series") {
  const Results joined = fleet({{"a", 1e6}, {"a", 1.001e6}});
  Results moved = fleet({{"a", 1e6}, {"b", 1.002e6}});
  moved.cases[1].repeat = 1;
  const Comparison comparison = compare(joined, moved, {});
  REQUIRE(comparison.cases.size() == 1);
  CHECK(comparison.cases[0].ratio->basis == Basis::repeats);
  CHECK(contains(warnings(joined, moved), "the host differs: was a, is b"));
}

TEST_CASE("differences of hardware and method are warned of, once each") {
  const Results before = results_of({timed_case("a", 1e6), timed_case("b", 1e6)});
  Results after = results_of({timed_case("a", 1.001e6), timed_case("b", 1.001e6)});
  after.runs[0].devices[0].name = "Other GPU";
  after.runs[0].devices[0].ecc = false;
  after.runs[0].driver = "590";
  after.runs[0].seed = 2;
  after.cases[1].timer = Timer::events;
  after.cases[1].defaults = {{"block", std::int64_t{64}}};
  after.cases[1].findings = {{.code = "throttled"}};
  after.warnings = {"it was cut off"};
  const std::string all = warnings(before, after);
  CHECK(testing::lines_of(all).size() == 8);
  CHECK(contains(all, "the hardware differs: was Big GPU, is Other GPU (a and 1 more)"));
  CHECK(contains(all, "the timer differs: was trace, is events (b)"));
  for (const char* part : {"ECC off", "is 590", "the seed", "block=64", "throttled", "cut off"}) {
    CHECK_MESSAGE(contains(all, part), part);
  }
}

TEST_CASE("a change of inputs or of sampling is warned of, where both files give them") {
  Results before = results_of({timed_case("a", 1e6)}),
          after = results_of({timed_case("a", 1.001e6)});
  after.cases[0].sampling = Sampling{.budget_ns = 1e9};
  after.cases[0].inputs = Inputs::fixed;
  CHECK(warnings(before, after).empty());
  before.cases[0].sampling = Sampling{};
  after.cases[0].inputs = Inputs::fresh;
  const std::string all = warnings(before, after);
  CHECK(contains(all, "the sampling settings differ: was budget=0.1s, is budget=1s (a)"));
  CHECK(contains(all, "the inputs differ: was fixed, is fresh (a)"));
}

TEST_CASE("a change of load, of measured clock or of data files is warned of") {
  Results before = results_of({timed_case("a", 1e6)}),
          after = results_of({timed_case("a", 1.001e6)});
  before.cases[0].conditions = Conditions{.sm_mhz_before = 1980};
  after.cases[0].conditions = Conditions{.sm_mhz_before = 1965};
  before.cases[0].files = {{.name = "x", .path = "here.npy", .hash = "aa"}};
  after.cases[0].files = {{.name = "x", .path = "moved.npy", .hash = "aa"}};
  after.cases[0].load = Load::burst;
  CHECK(warnings(before, after).empty());

  after.cases[0].conditions = Conditions{.sm_mhz_before = 1500};
  after.cases[0].files[0].hash = "bb";
  after.cases[0].load = Load::sustained;
  const std::string all = warnings(before, after);
  CHECK(contains(all, "the load differs: was burst, is sustained (a)"));
  CHECK(contains(all, "the measured clock differs: was 1980 MHz, is 1500 MHz (a)"));
  CHECK(contains(all, "the data files differ: was x=aa, is x=bb (a)"));
}

TEST_CASE("a new case that is not as expected fails the gate") {
  const Results before = results_of({timed_case("a", 1e6), failed_case("b", Status::wrong)});
  Results after = results_of({timed_case("a", 1.001e6), failed_case("b", Status::wrong),
                              failed_case("c", Status::crashed)});
  CHECK(verdicts(before, after) == "c added, a same, b untimed");
  for (CaseRecord& record : after.cases) record.as_expected = false;
  CHECK(verdicts(before, after) == "a unexpected, b unexpected, c unexpected");
  CHECK(compare(before, after, {}).regressions() == 3);
}

TEST_CASE("one failed old repeat does not switch a case off") {
  CaseRecord failure = failed_case("a", Status::timeout);
  failure.repeat = 2;
  const Results before =
      results_of({timed_case("a", 1e6, 0), timed_case("a", 1.001e6, 1), failure});
  CHECK(verdicts(before, results_of({timed_case("a", 1e7)})) == "a slower");
  CHECK(verdicts(before, results_of({timed_case("a", 1e6)})) == "a fixed");
  CHECK(verdicts(before, results_of({failure})) == "a untimed");
  failure.as_expected = false;
  CHECK(verdicts(before, results_of({failure})) == "a broken");
}

TEST_CASE("the errors of medians are shares, so a thousandfold is as plain as a hundredfold") {
  for (const double factor : {100.0, 1000.0}) {
    Results before = results_of({timed_case("a", 1e3)}),
            after = results_of({timed_case("a", 1e3 * factor)});
    before.cases[0].time->ci95_ns = {800, 1200};
    after.cases[0].time->ci95_ns = {800 * factor, 1200 * factor};
    CHECK(compare(before, after, {}).cases[0].ratio->low > 0.6 * factor);
  }
}

TEST_CASE("files with no time in common are warned of") {
  const Results skipped = results_of({failed_case("a", Status::skipped)});
  CHECK(warnings(skipped, skipped) == "no case has a time in both files");
}

namespace {

Results costing(double call_ns, std::optional<std::uint64_t> peak_bytes, int repeats = 1) {
  Results results = results_of({});
  for (int repeat = 0; repeat < repeats; ++repeat) {
    CaseRecord& record = results.cases.emplace_back(timed_case("a", 40'000 + repeat, repeat));
    record.time->call_ns = call_ns;
    record.peak_bytes = peak_bytes;
  }
  return results;
}

}  // namespace

TEST_CASE("more time on the host is a regression, past a threshold of its own") {
  CHECK(verdicts(costing(50e3, 0), costing(1050e3, 0)) == "a slower_calls");
  CHECK(verdicts(costing(50e3, 0), costing(80e3, 0)) == "a same");
  CHECK(verdicts(costing(50e3, 0, 5), costing(80e3, 0, 5)) == "a slower_calls");
  CHECK(verdicts(costing(50e3, 0, 5), costing(60e3, 0, 5)) == "a same");
  CHECK(compare(costing(50e3, 0, 5), costing(80e3, 0, 5), {.call = 1}).regressions() == 0);
}

TEST_CASE("so is more memory, unless it is very little") {
  constexpr std::uint64_t mib = 1 << 20;
  CHECK(verdicts(costing(50e3, 0), costing(50e3, 4096 * mib)) == "a more_memory");
  CHECK(verdicts(costing(50e3, 100 * mib), costing(50e3, 106 * mib)) == "a more_memory");
  CHECK(verdicts(costing(50e3, 100 * mib), costing(50e3, 104 * mib)) == "a same");
  CHECK(verdicts(costing(50e3, 512), costing(50e3, 4096)) == "a same");
}

TEST_CASE("a file that has neither figure is compared by its times") {
  const Results bare = costing(0, {}), full = costing(1e6, 1 << 30);
  CHECK(verdicts(bare, full) == "a same");
  CHECK(verdicts(full, bare) == "a same");
}

TEST_CASE("a chain's time is allowed what the gaps between its kernels vary by") {
  const auto chain = [](double median_ns, double busy_ns) {
    Results results = results_of({timed_case("a", median_ns)});
    results.cases[0].activity = {.operations = 200, .span_ns = median_ns, .busy_ns = busy_ns};
    return results;
  };
  CHECK(verdicts(chain(420e3, 220e3), chain(460e3, 220e3)) == "a inconclusive");
  CHECK(verdicts(chain(420e3, 220e3), chain(640e3, 440e3)) == "a slower");
  CHECK(verdicts(chain(420e3, 415e3), chain(460e3, 455e3)) == "a slower");
}
