// What `gpuhost tune` shows: the best so far and the time left, and at the end, the winners.
#pragma once

#include <string>

#include "cli/console_report.hpp"
#include "runner/search/search_source.hpp"

namespace gpuhost::cli {

class TuningReport : public ConsoleReport {
 public:
  TuningReport(const runner::SearchSource& source, Display display, bool results_on_stdout)
      : ConsoleReport(std::move(display), results_on_stdout), source_(source) {}

  void begin(const std::string& path, Results so_far, bool resumed,
             runner::CasesByBench cases_left) override;
  void start(const runner::Job& job) override;
  void add(CaseRecord record) override;
  // It leaves the results with their searches folded.
  void finish(std::optional<int> stopped_by_signal) override;

 private:
  std::string progress(const runner::Job& job, double now_ns) const;

  const runner::SearchSource& source_;
  std::size_t ended_ = 0;      // jobs, in this process
  double first_ended_ns_ = 0;  // the pace counts from here, since the first job starts the device
  double shown_ns_ = 0;
};

}  // namespace gpuhost::cli
