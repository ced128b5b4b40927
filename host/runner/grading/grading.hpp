// A whole grading: solutions from a batch, through the CompileQueue and a Grader, into a results
// file.
//
// A batch may be endless, so there is no plan of cases, and no verdict is kept in memory. Each
// problem's model is timed once, and is the baseline of all its solutions. A speed-up divides times
// that are each the larger of the device's time and the time per call (analysis/score.hpp), so work
// on the host counts.
#pragma once

#include "runner/grading/batch.hpp"
#include "runner/process/fork_server.hpp"
#include "runner/run.hpp"

namespace gpuhost::runner {

class GradingObserver {
 public:
  virtual ~GradingObserver() = default;
  // Each line of a resumed file comes before begin().
  virtual void add_earlier_run(const RunRecord& run) = 0;
  virtual void add_earlier(const CaseRecord& record) = 0;
  // A run's planned_cases is 0 if they are not known.
  virtual void begin(const std::string& path, const RunRecord& run) = 0;
  virtual void start(const std::string& id) = 0;
  virtual void add(const CaseRecord& record) = 0;
  virtual void warn(const std::string& message) = 0;
  // A line that could be given no verdict.
  virtual void refuse(const std::string& message) = 0;
  virtual void finish(std::optional<int> stopped_by_signal) = 0;
};

// The plan has one bench, whose settings and whose cases' methods serve every solution. If the
// options' record lists the files, a problem that does not load is refused at once, and a file that
// changes stops the run. Otherwise each costs only its own lines. Throws InputError and Stopped.
void grade(Batch& batch, const scenario::Plan& plan, const Targets& targets,
           const RunOptions& options, const ForkServer& server, GradingObserver& observer);

}  // namespace gpuhost::runner
