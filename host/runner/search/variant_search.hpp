// One search, at one point and on one device: its trials, and then its finals.
//
// A trial has too few samples to choose a winner, and a median moves from one process to the next.
// So the best few and the default are measured again as `run` would measure them, in each of
// several fresh processes. One that fails there is replaced by the next best. analysis/searches.cpp
// then picks the lowest median.
//
// A burst of launches does not reach a GPU's power cap, and a real workload may. So the winner is
// then launched back to back, and if the card reaches its cap, so are its nearest rivals and the
// default. That changes no winner, but shows a gain that only a burst has.
#pragma once

#include <deque>

#include "analysis/searches.hpp"
#include "runner/search/trials.hpp"

namespace gpuhost::runner {

class VariantSearch {
 public:
  // Throws InputError.
  VariantSearch(Candidates candidates, const RunRecord& run);
  VariantSearch(const VariantSearch&) = delete;
  VariantSearch& operator=(const VariantSearch&) = delete;

  const Candidates& candidates() const { return candidates_; }
  Trials& trials() { return trials_; }
  const Trials& trials() const { return trials_; }

  // The finals that the records so far call for, and lack. Each repeat has them in another order.
  // Those under a sustained load follow, as one repeat more.
  const std::vector<Job>& finals_left() const;
  // Of one of its jobs, now or in a run that is resumed.
  void tell(const CaseRecord& record);

  // An estimate, which is 0 only if none is left.
  std::size_t jobs_left() const;
  // The quickest trial that has not failed a final. Null if there is none.
  const CaseRecord* leader() const;
  std::optional<BestRecord> best() const;

 private:
  analysis::SearchSummary summary() const;
  analysis::Records finalists() const;
  SearchStep step_for(const CaseRecord& trial, Stage stage) const;
  std::shared_ptr<const SignedTest> signed_test() const;
  std::vector<Job> bursts_left() const;
  std::vector<Job> loads_left() const;

  Candidates candidates_;
  Trials trials_;
  std::vector<std::string> template_arguments_;
  std::deque<CaseRecord> records_;
  mutable std::optional<std::vector<Job>> finals_left_;  // until the next record
};

}  // namespace gpuhost::runner
