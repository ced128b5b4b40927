// What `gpuhost tune` shows: the best so far and the time left, and at the end, the winners.
#pragma once

#include <string>

#include "cli/console.hpp"
#include "runner/run.hpp"
#include "runner/search/search_source.hpp"

namespace gpuhost::cli {

class TuningReport : public runner::RunObserver {
 public:
  TuningReport(const runner::SearchSource& source, Display display, bool results_on_stdout)
      : console_(results_on_stdout), source_(source), display_(std::move(display)) {}

  void begin(const std::string& path, Results so_far, bool resumed,
             runner::CasesByBench cases_left) override;
  void start(const runner::Job& job) override;
  void add(CaseRecord record) override;
  void warn(const std::string& message) override { console_.warn(message); }
  void finish(std::optional<int> stopped_by_signal) override;

  // Once it is finished, with their searches folded.
  const Results& results() const { return results_; }

 private:
  std::string progress(const runner::Job& job, double now_ns) const;

  Console console_;
  const runner::SearchSource& source_;
  Display display_;
  std::string path_;
  Results results_;
  std::size_t ended_ = 0;                     // jobs, in this process
  double first_ended_ns_ = 0, shown_ns_ = 0;  // the first job pays for starting the device
};

}  // namespace gpuhost::cli
