// tests/data/h100.jsonl is a run of scenarios/fermi.toml on an H100. It stands for every format 1
// file that users keep, so it is never regenerated to make a test pass.
#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "analysis/compare/comparison.hpp"
#include "analysis/findings/findings.hpp"
#include "analysis/rates.hpp"
#include "core/statistics.hpp"
#include "results/reader.hpp"
#include "support/program.hpp"

using namespace gpuhost;
using namespace gpuhost::analysis;
using namespace gpuhost::results;

namespace {

struct H100 {
  std::string path = testing::source_dir() / "tests/data/h100.jsonl";
  Results results = read_results(path);
};

}  // namespace

TEST_CASE_FIXTURE(H100, "a real file opens, and writing it again loses and changes no field") {
  CHECK(results.complete);
  REQUIRE(std::ssize(results.cases) == results.runs.at(0).planned_cases);
  const std::vector<std::string> lines = testing::lines_of(testing::read_file(path));
  for (std::size_t i = 0; i <= results.cases.size(); ++i) {
    const RunRecord& run = results.runs[0];
    const std::string written = i == 0 ? run_line(run) : case_line(results.cases[i - 1], run);
    for (const auto& edit :
         nlohmann::json::diff(nlohmann::json::parse(lines.at(i)), nlohmann::json::parse(written))) {
      CHECK_MESSAGE(edit["op"] == "add", edit.dump());
    }
  }
}

TEST_CASE_FIXTURE(H100, "real medians and intervals follow from their samples") {
  for (const CaseRecord& record : results.cases) {
    CAPTURE(record.id);
    REQUIRE(record.time.has_value() == (record.status == Status::ok));
    if (!record.time) continue;
    const MedianInterval interval = median_interval(record.time->samples_ns);
    CHECK(interval.median == record.time->median_ns);
    CHECK(std::array{interval.low, interval.high} == record.time->ci95_ns);
  }
}

TEST_CASE_FIXTURE(H100, "findings explain the real puzzles, and spare the tuned kernels") {
  std::map<std::string, std::string> codes;
  Diagnoser diagnoser;
  for (const CaseRecord& record : results.cases) {
    std::string& found = codes[record.id];
    for (const Finding& finding : diagnoser.diagnose(record, *device_of(results, record))) {
      found += (found.empty() ? "" : " ") + finding.code;
    }
  }
  const std::string shape = "/stores=10/grid_x=512/grid_y=512/block=512";
  CHECK(codes.at("slow_sync/same_element" + shape) == "work_ignored unsynchronized_timer");
  CHECK(codes.at("slow_sync/same_element_volatile" + shape) == "unsynchronized_timer");
  CHECK(codes.at("dot/cub/n=4/type=f32/op=dot/input=ramp") == "latency_bound");
  CHECK(codes.at("gemv/naive/rows=1900/cols=3500/block=64") == "few_blocks unsynchronized_timer");
  CHECK(codes.at("gemv/cublas/rows=1600/cols=320/block=64") == "first_launch_slow");
  CHECK(codes.at("in_place/direct/width=4096/height=4096") ==
        "unsynchronized_timer first_launch_slow");
  CHECK(codes.at("in_place/tuned/width=4096/height=4096") == "over_peak");
  CHECK(codes.at("gemv/tuned/rows=1900/cols=3500/block=64").empty());
  CHECK(codes.at("long_dot/tuned/n=4194304/type=f32/op=dot").empty());
  CHECK(codes.at("long_dot/cub/n=4194304/type=f32/op=dot").empty());
}

TEST_CASE_FIXTURE(H100, "one slowed case is the only regression in a real file") {
  const std::string id = "in_place/direct/width=4096/height=4096";
  Results slowed = results;
  std::ranges::find(slowed.cases, id, &CaseRecord::id)->time->median_ns *= 1.03;
  const Comparison comparison = compare(results, slowed, {});
  CHECK(comparison.regressions() == 1);
  CHECK(comparison.cases[0].id == id);
  CHECK(comparison.warnings.empty());
}
