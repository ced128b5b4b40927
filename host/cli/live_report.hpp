// What `gpuhost run` shows as it goes: each bench's table when its last case ends.
#pragma once

#include <deque>
#include <string>

#include "cli/console.hpp"
#include "runner/run.hpp"

namespace gpuhost::cli {

class LiveReport : public runner::RunObserver {
 public:
  LiveReport(const scenario::Plan& plan, Display display, bool results_on_stdout);

  void begin(const std::string& path, Results so_far, bool resumed,
             runner::CasesByBench cases_left) override;
  void start(const runner::Job& job) override;
  void add(CaseRecord record) override;
  void warn(const std::string& message) override { console_.warn(message); }
  // Prints the tables that are left, the summary, and where the results are.
  void finish(std::optional<int> stopped_by_signal) override;

  const Results& results() const { return results_; }

 private:
  void print_finished_benches();

  Console console_;
  std::string path_;
  Results results_;
  Display display_;
  std::deque<std::string> unprinted_;
  runner::CasesByBench cases_left_;
  std::size_t total_ = 0, started_ = 0;
};

}  // namespace gpuhost::cli
