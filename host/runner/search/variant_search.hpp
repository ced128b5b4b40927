// One variant's search, at one point and on one device: its trials, and then its finals.
#pragma once

#include <deque>
#include <map>

#include "analysis/searches.hpp"
#include "runner/job.hpp"
#include "runner/search/compiler_pool.hpp"
#include "runner/search/proposals.hpp"

namespace gpuhost::runner {

class VariantSearch {
 public:
  // Throws InputError.
  VariantSearch(const scenario::Plan& plan, const scenario::Case& planned, std::string device,
                const Targets& targets, const RunRecord& run);
  VariantSearch(const VariantSearch&) = delete;
  VariantSearch& operator=(const VariantSearch&) = delete;

  const scenario::Case& planned() const { return planned_; }
  bool owns(const CaseRecord& record) const;

  // Nothing once the trials are over. It waits for the trial's code. Throws Stopped.
  std::optional<Job> next_trial(CompilerPool& compilers);
  // Returns whether that leaves code being compiled for nothing.
  bool end_trials();
  // The finals that the records so far call for, and lack. Each repeat has them in another order.
  const std::vector<Job>& finals_left() const;
  // Of one of its jobs, now or in a run that is resumed.
  void tell(const CaseRecord& record);

  // An estimate, which is 0 only if none is left.
  std::size_t jobs_left() const;
  std::size_t tried() const { return tried_; }
  // The quickest trial that has not failed a final. Null if there is none.
  const CaseRecord* leader() const;
  std::optional<BestRecord> best() const;

 private:
  SearchStep step_for(const tuning::Configuration& configuration, Stage stage) const;
  Job job_for(SearchStep step, int repeat) const;
  void compile_ahead(CompilerPool& compilers);
  tuning::Configuration first_compiled();
  void await_code(const tuning::Configuration& configuration, SearchStep& step);
  void tell_trial(const CaseRecord& record);
  analysis::Records finalists() const;

  const scenario::Plan& plan_;
  const scenario::Case& planned_;
  std::string device_;
  const DeviceRecord& target_;
  bool owes_a_record_;  // even if there is nothing to try
  tuning::Space space_;
  Proposals proposals_;
  std::map<tuning::Configuration, std::future<protocol::Reply>> compiling_;
  std::deque<CaseRecord> records_;
  std::multimap<double, const CaseRecord*> ranking_;  // the trials that have passed so far
  std::map<std::string, const CaseRecord*> by_code_;
  mutable std::optional<std::vector<Job>> finals_left_;  // until the next record
  std::size_t tried_ = 0;
  double trial_began_ns_ = 0, longest_trial_ns_ = 0;
};

}  // namespace gpuhost::runner
