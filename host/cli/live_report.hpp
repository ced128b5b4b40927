// What `gpuhost run` shows as it goes: each bench's table when its last case ends.
#pragma once

#include <deque>
#include <string>

#include "cli/console_report.hpp"

namespace gpuhost::cli {

class LiveReport : public ConsoleReport {
 public:
  LiveReport(const scenario::Plan& plan, Display display, bool results_on_stdout);

  void begin(const std::string& path, Results so_far, bool resumed,
             runner::CasesByBench cases_left) override;
  void start(const runner::Job& job) override;
  void add(CaseRecord record) override;
  // Prints the tables that are left, the summary, and where the results are.
  void finish(std::optional<int> stopped_by_signal) override;

 private:
  void print_finished_benches();

  std::deque<std::string> unprinted_;
  runner::CasesByBench cases_left_;
  std::size_t total_ = 0, started_ = 0;
};

}  // namespace gpuhost::cli
