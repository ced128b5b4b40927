// The lines of a report: cases with their repeats folded, and set against their baselines. All
// point into the Results that they were made from.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/case_summary.hpp"

namespace gpuhost::report {

struct Figures {
  double median_ns = 0;
  // One record's 95% interval, if it has one; or else the least and greatest of the medians.
  double low_ns = 0;
  double high_ns = 0;
  std::size_t medians = 1;  // that it is the median of
  std::optional<double> gbps, gflops, peak_share, flop_peak_share, speed_up, call_speed_up;
  const CaseRecord* baseline = nullptr;  // of the speed-up
};

struct ShownFinding {
  const Finding* finding;
  const CaseRecord* record;
};

// Its `repeats` are those of all its devices.
struct Row : analysis::CaseSummary {
  const RunRecord* run = nullptr;
  const DeviceRecord* model = nullptr;  // of its record; null if the run does not describe it
  std::size_t devices = 1;
  std::optional<Figures> time;         // absent if any record failed
  std::vector<ShownFinding> findings;  // the first of each code that is to be shown
  bool lessons = false, lists_kernels = false;
};

struct BenchRows {
  BenchRecord bench;
  std::vector<Row> rows;  // those of one point are neighbours, as are those of one id
};

// A row for each case on each device.
std::vector<BenchRows> rows_by_bench(const Results& results);
BenchRows rows_of_bench(const Results& results, const std::string& bench);

// The rows of a table: none that was skipped, and one for all the devices of a model that had the
// same outcome, if there are too many to list.
std::vector<Row> table_rows(const Results& results, const BenchRows& bench);

// The id of a bench's row; and its device, if the case ran on several.
std::string unique_name(const BenchRows& bench, std::size_t row, bool with_host);

}  // namespace gpuhost::report
