// What `gpuhost run` shows as it goes: each bench's table when its last case ends, and on a
// terminal, a line of progress.
#pragma once

#include <deque>
#include <set>
#include <string>

#include "report/formats/text.hpp"
#include "runner/run.hpp"

namespace gpuhost::cli {

class LiveReport : public runner::RunObserver {
 public:
  // The tables go to standard output, unless the results themselves do.
  LiveReport(const scenario::Plan& plan, Display display, bool results_on_stdout);
  ~LiveReport() override { clear_progress(); }

  void begin(const std::string& path, Results so_far, bool resumed,
             runner::CasesByBench cases_left) override;
  void start(const runner::Job& job) override;
  void add(CaseRecord record) override;
  void warn(const std::string& message) override;
  // Prints the tables that are left, the summary, and where the results are.
  void finish(std::optional<int> stopped_by_signal);

  const Results& results() const { return results_; }

 private:
  void print_finished_benches();
  void show(const std::string& text);
  void clear_progress();

  std::string path_;
  Results results_;
  Display display_;
  bool results_on_stdout_;
  report::TextStyle style_;
  std::deque<std::string> unprinted_;
  runner::CasesByBench cases_left_;
  std::set<std::string> warned_;
  std::size_t total_ = 0, started_ = 0;
  bool on_terminal_, progress_shown_ = false;
};

}  // namespace gpuhost::cli
