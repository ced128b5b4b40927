// What `gpuhost grade` shows as it goes.
#pragma once

#include "analysis/score.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "runner/grading/grading.hpp"

namespace gpuhost::cli {

// One problem's solutions make a table at the end. A batch has a line for each case as it ends, and
// keeps none of them.
class GradingReport : public runner::GradingObserver {
 public:
  GradingReport(Display display, bool is_batch, bool results_on_stdout);

  void add_earlier_run(const RunRecord& run) override { results_.runs.push_back(run); }
  void add_earlier(const CaseRecord& record) override;
  void begin(const std::string& path, const RunRecord& run) override;
  void start(const std::string& id) override;
  void add(const CaseRecord& record) override;
  void warn(const std::string& message) override { console_.warn(message); }
  void refuse(const std::string& message) override;
  void finish(std::optional<int> stopped_by_signal) override;

  Exit exit() const;

 private:
  Console console_;
  bool is_batch_, has_failure_ = false;
  std::string path_;
  Results results_;
  analysis::Scorer scorer_;
  std::size_t cases_ = 0, skipped_ = 0;
};

}  // namespace gpuhost::cli
