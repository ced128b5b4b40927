// What a caller pays, and where the time went, as reports show them.
#include "made_up.hpp"
#include "report/formats/formats.hpp"
#include "report/formats/text.hpp"

using namespace gpuhost;
using namespace gpuhost::report;
using namespace testing;

namespace {

// The baseline is a chain of kernels, and the other variant is one.
Results eager_and_fused(double eager_call_ns, double fused_call_ns) {
  Results results = one_host();
  CaseRecord& eager = add_case(results, "cub", 36'900);
  eager.time->call_ns = eager_call_ns;
  eager.peak_bytes = 6ULL << 30U;
  eager.activity = Activity{.operations = 13, .busy_ns = 20'000, .copies_ns = 2000};
  for (int i = 0; i < 10; ++i) {
    eager.activity->kernels.push_back(
        {.name = "each", .count = 1, .busy_ns = 1800, .detail = "step" + std::to_string(i)});
  }
  CaseRecord& fused = add_case(results, "fused", 2530);
  fused.time->call_ns = fused_call_ns;
  fused.peak_bytes = 0;
  return results;
}

}  // namespace

TEST_CASE("where the host is the limit, a row has both times and both speed-ups") {
  const std::string text = text_report(eager_and_fused(67'000, 59'000), {});
  CHECK(line_with(text, "fused") == "fused ok 2.53 µs ±1.0% 14.6× 59.0 µs 1.14× 0 B");
  CHECK(contains(line_with(text, "36.9 µs"), "6 GiB"));
  CHECK_FALSE(contains(text_report(eager_and_fused(37'500, 3300), {}), "per call"));
  CHECK(contains(text_report(eager_and_fused(37'500, 7000), {}), "per call"));
}

TEST_CASE("every format has the time of a call and the memory") {
  const Results results = eager_and_fused(67'000, 59'000);
  for (const auto write : {csv_report, json_report, gbench_report}) {
    for (const char* part : {"call_ns", "59000", "peak_bytes", "6442450944"})
      CHECK_MESSAGE(contains(write(results), part), part);
  }
  for (const auto write : {markdown_report, junit_report, html_report}) {
    for (const char* part : {"59.0 µs", "6 GiB"})
      CHECK_MESSAGE(contains(write(results), part), part);
  }
}

TEST_CASE("all of a launch's kernels are listed: on request, and always on the page") {
  Results results = eager_and_fused(67'000, 59'000);
  CHECK_FALSE(contains(text_report(results, {}), "step9"));
  for (const char* part : {"step9", ", 9.0%"}) CHECK(contains(html_report(results), part));
  results.display.kernels = true;
  const std::string text = text_report(results, {});
  CHECK(line_with(text, "step9").starts_with("each<step9> 1 1.80 µs 9.0%"));
  CHECK(line_with(text, "copies") == "copies and memsets 3 2.00 µs 10%");
}

TEST_CASE("a variant far behind its baseline is told which counters differ") {
  Results results = one_host();
  add_case(results, "cub", 1000).counters = {
      {"dram_bytes", 1e6}, {"tensor_cycles", 9}, {"instructions", 100}};
  add_case(results, "naive", 9000).counters = {
      {"dram_bytes", 4e6}, {"tensor_cycles", 0}, {"instructions", 110}};
  CHECK(
      line_with(text_report(results, {}), "against") ==
      "against cub: no tensor cores, where that uses them; 4.00 times the bytes of device memory");
  results.cases[1].time->median_ns = 1100;
  CHECK_FALSE(contains(text_report(results, {}), "against"));
}

TEST_CASE("FLOPs of an assumed type get their share of its peak, if they are within it") {
  Results results = one_host();
  CaseRecord& record = add_case(results, "tuned", 1e6);
  record.flops = 4'000'000'000;
  record.flop_type = "f32";
  record.flop_type_assumed = true;
  CHECK(line_with(text_report(results, {}), "1.00 ms").ends_with("4000 40%"));
  record.flops *= 10;
  CHECK(line_with(text_report(results, {}), "1.00 ms").ends_with("40000"));
}

TEST_CASE("an ungated row has its time per call, though that is under its median") {
  Results results = one_host();
  Timing& time = *add_case(results, "waits", 170'000).time;
  time.call_ns = 125'000;
  CHECK_FALSE(contains(text_report(results, {}), "125 µs"));
  time.gated = false;
  for (const char* part : {"per call", "125 µs", "ungated"})
    CHECK_MESSAGE(contains(text_report(results, {}), part), part);
}
