// Results made by hand, so that each test holds just what it is about.
#pragma once

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "core/units.hpp"
#include "results/lines.hpp"
#include "support/needs.hpp"

namespace testing {

using gpuhost::CaseRecord;
using gpuhost::Param;
using gpuhost::Results;
using gpuhost::Status;

// A host with a CPU and a GPU of 1000 GB/s and 10 TFLOP/s. Cases join the latest run.
inline gpuhost::RunRecord& add_run(Results& results, const std::string& host) {
  gpuhost::RunRecord& run = results.runs.emplace_back();
  run.host = host;
  run.version = "1.0.0";
  run.devices.resize(2);
  run.devices[0].id = "cpu";
  run.devices[0].name = "Some CPU";
  gpuhost::DeviceRecord& gpu = run.devices[1];
  gpu.id = "0";
  gpu.kind = gpuhost::DeviceKind::cuda;
  gpu.name = "Some GPU";
  gpu.uuid = "GPU-of-" + host;
  gpu.peak_bytes_per_second = 1e12;
  gpu.peak_f32_flops = 1e13;
  run.scenarios.push_back({"Dot products", "dot.toml", "", ""});
  run.benches.push_back({"dot", "Multiplies and adds.", "reduction", "cub", ""});
  return run;
}

inline Results one_host() {
  Results results;
  results.complete = true;
  add_run(results, "node");
  return results;
}

// An ok case, whose interval is ±1%. The reference lasts until the next case is added.
inline CaseRecord& add_case(Results& results, const std::string& variant, double nanoseconds,
                            const std::vector<Param>& params = {},
                            const std::string& bench = "dot") {
  CaseRecord& record = results.cases.emplace_back();
  record.id = bench + "/" + variant;
  for (const Param& param : params)
    record.id += "/" + param.name + "=" + gpuhost::show_value(param.value);
  record.bench = bench;
  record.plugin = "reduction";
  record.variant = variant;
  record.params = params;
  record.device = variant == "cpu" ? "cpu" : "0";
  record.timer = variant == "cpu" ? gpuhost::Timer::clock : gpuhost::Timer::trace;
  record.run = results.runs.size() - 1;
  record.time.emplace();
  record.time->median_ns = nanoseconds;
  record.time->ci95_ns = {0.99 * nanoseconds, 1.01 * nanoseconds};
  record.time->samples_ns = {0.99 * nanoseconds, nanoseconds, 1.01 * nanoseconds};
  record.time->dropped_samples = 3;  // six are enough for an interval
  return record;
}

inline CaseRecord& fail(CaseRecord& record, Status status, const std::string& message,
                        bool as_expected) {
  record.status = status;
  record.message = message;
  record.as_expected = as_expected;
  record.time.reset();
  return record;
}

inline std::vector<Param> size(std::int64_t n) { return {{"n", n}}; }

inline const std::string hostile =
    "=1+1,\"q\" | *b* [l](u) `c` </script><img src=x onerror=\"document.title='run'\"><!-- ]]> "
    "&lt; "
    "\x1b[2J\xff\n# next {}";

// With `text` wherever a user or a plugin can put some.
inline Results saying_everywhere(const std::string& text) {
  Results results = one_host();
  gpuhost::RunRecord& run = results.runs[0];
  run.host = run.driver = run.devices[1].name = run.scenarios[0].name = text;
  run.command = {text};
  run.benches = {{text, text, text, text, ""}};
  for (const std::int64_t n : {1, 2, 4}) {
    CaseRecord& timed = add_case(results, text, 1000, {{"n", n}, {text, text}}, text);
    timed.metrics = {{text, -1.5, text}};
    timed.findings = {{text, text, text}};
    timed.missed_bounds = {text};
    timed.as_expected = false;
  }
  fail(add_case(results, "wrong", 0, {}, text), Status::wrong, text, false).output = text;
  fail(add_case(results, "skipped", 0, {}, text), Status::skipped, text, true);
  return results;
}

inline std::string file_text(const Results& results) {
  std::string text;
  for (std::size_t i = 0; i < results.runs.size(); ++i) {
    const gpuhost::RunRecord& run = results.runs[i];
    text += gpuhost::results::run_line(run, i == 0) + '\n';
    for (const CaseRecord& record : results.cases) {
      if (record.run == i) text += gpuhost::results::case_line(record, run) + '\n';
    }
  }
  return text.append(gpuhost::results::end_line) + '\n';
}

inline std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

// The first line that holds `part`, with single spaces between its words.
inline std::string line_with(const std::string& text, const std::string& part) {
  for (const std::string& line : lines_of(text)) {
    if (!contains(line, part)) continue;
    std::string words;
    for (const char c : line) {
      if (c != ' ' || (!words.empty() && words.back() != ' ')) words += c;
    }
    return words;
  }
  return "";
}

inline std::string real_results() { return source_dir() / "tests/data/h100.jsonl"; }

}  // namespace testing
