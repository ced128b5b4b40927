// What a table leads with, and what it leaves to the record.
#include "made_up.hpp"
#include "report/formats/formats.hpp"
#include "report/formats/text.hpp"

using namespace gpuhost;
using namespace gpuhost::report;
using namespace testing;

namespace {

Results with_findings(const std::vector<std::string>& codes) {
  Results results = one_host();
  CaseRecord& record = add_case(results, "tuned", 90'000);
  record.time->enqueue_ns = record.time->first_enqueue_ns = 3000;
  for (const std::string& code : codes) record.findings.push_back({code, "evidence", "remedy"});
  return results;
}

// The bench `mine`, whose baseline is the cub of `dot`.
Results two_benches() {
  Results results = one_host();
  results.runs[0].benches.push_back({"mine", "", "other", "cub", "dot"});
  return results;
}

Param param(const char* name, std::int64_t value) { return {name, value}; }

}  // namespace

TEST_CASE("lessons about other timers are shown where a bench asks, and the record keeps them") {
  Results results = with_findings({"unsynchronized_timer", "first_launch_slow"});
  for (const char* part : {"unsynchronized_timer", "first_launch_slow", "enqueue", "1st enq."}) {
    results.runs[0].benches[0].display.reset();
    CHECK_MESSAGE(!contains(text_report(results, {}), part), part);
    results.runs[0].benches[0].display = Display{.lessons = true};
    CHECK_MESSAGE(contains(text_report(results, {}), part), part);
  }
  CHECK(contains(json_report(with_findings({"unsynchronized_timer"})), "unsynchronized_timer"));
  CHECK(contains(text_report(with_findings({"host_bound"}), {}), "enqueue"));
}

TEST_CASE("a finding that puts a time in doubt marks its row and comes first, unless it is muted") {
  Results results = with_findings({"few_blocks", "clock_drift"});
  const std::string text = text_report(results, {});
  CHECK(line_with(text, "90.0 µs").starts_with("tuned ok [1] 90.0 µs"));
  CHECK(contains(text, "[1] clock_drift: the clock moved"));
  CHECK(text.find("[clock_drift]") < text.find("[few_blocks]"));

  results.display.muted = {"clock_drift"};
  CHECK_FALSE(contains(text_report(results, {}), "clock_drift"));
  CHECK(contains(text_report(results, {}), "few_blocks"));
  CHECK(contains(csv_report(results), "clock_drift"));
}

TEST_CASE("a heading leaves out a parameter that no variant read") {
  Results results = one_host();
  add_case(results, "tuned", 1000, {param("n", 4), param("block", 64), param("tile", 8)}).unread = {
      "block", "tile"};
  add_case(results, "naive", 2000, {param("n", 4), param("block", 64), param("tile", 8)}).unread = {
      "tile"};
  CHECK(line_with(text_report(results, {}), "dot  ")
            .starts_with("dot reduction; n=4 block=64; cold"));
}

TEST_CASE("a baseline in another bench is matched on the parameters that both have") {
  Results results = two_benches();
  for (const std::int64_t n : {1, 2}) {
    CaseRecord& baseline =
        add_case(results, "cub", 6000.0 * static_cast<double>(n), {param("n", n)});
    baseline.defaults = {param("width", 4), param("block", 64)};
    baseline.unread = {"block"};
  }
  add_case(results, "a", 2000, {param("tile", 8), param("block", 32), param("n", 2)}, "mine");
  add_case(results, "b", 2000, {param("tile", 8), param("block", 32), param("n", 3)}, "mine");
  const std::string text = text_bench(results, "mine", {});
  CHECK(line_with(text, " a ").ends_with("6.00×"));
  CHECK_FALSE(contains(line_with(text, " b "), "×"));

  results.cases[2].params.push_back(param("width", 8));
  CHECK_FALSE(contains(text_bench(results, "mine", {}), "×"));
  results.cases[2].params.back() = param("width", 4);
  CHECK(contains(text_bench(results, "mine", {}), "6.00×"));
}

TEST_CASE("declared FLOPs are always shown, against the peak of their type") {
  Results results = one_host();
  results.runs[0].devices[1].peak_bf16_flops = 1e15;
  CaseRecord& record = add_case(results, "tuned", 1000);
  record.bytes = 900'000;
  record.flops = 2000;
  CHECK(contains(text_report(results, {}), "GFLOP/s"));
  record.bytes = 1000;
  record.flops = 793'000'000;
  record.flop_type = "bf16";
  record.tolerance_used = 0.24;
  record.energy = Energy{0.0007, 700};
  for (const char* part : {"TFLOP/s", " 793 ", "79%", "of tol.", "24%", "700 µJ", "700 W"}) {
    CHECK_MESSAGE(contains(text_report(results, {}), part), part);
  }
  CHECK(contains(csv_report(results), ",tolerance_used,joules,watts\n"));
}

TEST_CASE("a speed-up over a baseline at another clock, or under another load, is marked") {
  Results results = one_host();
  add_case(results, "cub", 2000).conditions = Conditions{.sm_mhz_before = 1980};
  CaseRecord& record = add_case(results, "tuned", 1000);
  record.conditions = Conditions{.sm_mhz_before = 1965};
  CHECK_FALSE(contains(text_report(results, {}), "the speed-up is over"));
  record.conditions->sm_mhz_before = 1700;
  CHECK(contains(text_report(results, {}), "a baseline that ran at another clock"));
  record.load = Load::sustained;
  CHECK(contains(text_report(results, {}), "a baseline under another load"));
}
