// One search's trials: which configuration is next, how it gets its code, and how they rank.
//
// A trial is a few checked samples (ScreeningRule, in the worker). One that fails is recorded, and
// does not end the search. One with the same code and launch as an earlier one is skipped.
#pragma once

#include <deque>
#include <map>

#include "runner/search/candidates.hpp"
#include "runner/search/compiler_pool.hpp"
#include "runner/search/proposals.hpp"

namespace gpuhost::runner {

class Trials {
 public:
  using Ranking = std::multimap<double, const CaseRecord*>;

  // Throws InputError.
  Trials(Candidates& candidates, const RunRecord& run);

  // The next trial, once its code is compiled. Nothing if the search is over, or if `ends_ns` has
  // passed and at least one trial has been made. Throws Stopped.
  std::optional<Job> next(CompilerPool& compilers, WorkerPool& workers, double ends_ns);
  // Ends the trials. Returns whether compilations are still running that nothing needs now.
  bool end();
  // The record must outlive this.
  void tell(const CaseRecord& record);
  // Of a configuration that has failed since its trial.
  void disqualify(const std::string& id);

  // An estimate, which is 0 only if none is left.
  std::size_t left() const;
  std::size_t made() const { return made_; }
  // Those that have passed so far, by time.
  const Ranking& ranking() const { return ranking_; }
  SearchEnd ending() const;
  double timeout_ns() const;

 private:
  Compiling compiling() const;
  bool is_out_of_time() const;
  protocol::Reply why_none() const;
  void compile_ahead(CompilerPool& compilers);
  void compile_batch(WorkerPool& workers);
  tuning::Configuration first_compiled();
  void await_code(const tuning::Configuration& configuration, SearchStep& step);
  SearchStep next_step(CompilerPool& compilers, WorkerPool& workers);

  Candidates& candidates_;
  bool owes_a_record_;  // even if there is nothing to try
  Proposals proposals_;
  std::map<tuning::Configuration, std::future<protocol::Reply>> compiling_;
  Ranking ranking_;
  std::map<std::string, const CaseRecord*> by_code_;
  std::size_t made_ = 0;
  bool ran_out_of_time_ = false;
  double ends_ns_ = INFINITY, began_ns_ = 0, longest_ns_ = 0;
};

}  // namespace gpuhost::runner
