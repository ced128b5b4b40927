// The comparisons of one launch's results, across the calls to verify that they take.
#pragma once

#include <list>

#include "worker/references/judgement.hpp"

namespace gpuhost::worker {

// Failures are thrown as CaseFailure.
class Judge {
 public:
  explicit Judge(CaseMemory& case_memory) : case_memory_(case_memory) {}

  // Before verify is called for other results, and before the references go.
  void clear();
  // Nothing while the judgement is open.
  std::optional<Verdict> compare(ComparisonRequest request);

  // Chooses the next run that an open judgement wants. False if none is open.
  bool begin_run();
  // That of the run, until it ends.
  const std::optional<Probe>& probe() const { return probe_; }
  // Says that inputs have been jittered by so much: see Run::jitter.
  void note_jitter(double jitter) { jitter_ = std::max(jitter_, jitter); }
  // `values` are what the reference that gave `truth` gives in this run.
  void take_run(const Reference& truth, const Buffer& values);
  void end_run();

 private:
  CaseMemory& case_memory_;
  std::list<Judgement> judgements_;
  std::optional<Probe> probe_;
  double jitter_ = 0;
  int rounds_ = 0;  // of runs, each of which has closed every judgement
};

}  // namespace gpuhost::worker
