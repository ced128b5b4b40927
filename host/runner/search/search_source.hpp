// A tuning's cases: each search's trials in turn, and then the finals of them all.
#pragma once

#include <deque>
#include <set>

#include "runner/case_source.hpp"
#include "runner/search/variant_search.hpp"

namespace gpuhost::runner {

// Keeps the cases that have values to tune, and their benches' baselines. Throws InputError if none
// has any.
void keep_tuned(scenario::Plan& plan);

// Identifies the cases and their spaces. Take it before sharding.
std::string tuning_hash(const scenario::Plan& plan);

struct SearchProgress {
  const VariantSearch* search = nullptr;  // null in the finals
  std::size_t jobs_left = 0;              // an estimate
  std::optional<double> budget_left_ns;
};

class SearchSource : public CaseSource {
 public:
  // `run` is a tuning's. Throws InputError.
  SearchSource(const scenario::Plan& plan, const Targets& targets, const RunRecord& run,
               const PoolOptions& options);

  CasesByBench cases_left() const override;
  void resume(const std::vector<CaseRecord>& earlier) override;
  std::optional<Job> next(const std::optional<std::string>& device) override;
  void tell(const CaseRecord& record) override;
  std::vector<BestRecord> winners() const override;

  SearchProgress progress() const;

 private:
  std::optional<Job> next_trial();
  std::optional<Job> next_final();

  const scenario::Plan& plan_;
  double budget_ns_;
  double budget_ends_ns_ = 0, search_ends_ns_ = 0;  // 0 until each has begun
  CompilerPool compilers_;
  std::deque<VariantSearch> searches_;
  std::size_t current_ = 0;     // the first whose trials are not over
  std::vector<Job> baselines_;  // those left, which run beside the finalists
  int repeat_ = 1;
};

}  // namespace gpuhost::runner
