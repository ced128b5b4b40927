// A tuning's cases, in three parts:
//
// 1. Each search's trials in turn. A case's autotune lists are searched one at a time, every entry
//    of each, while the others keep to their best so far. Its declared space, if it has one, comes
//    last.
// 2. The finals of all the searches, beside the baselines.
// 3. The closing runs: each case that has lists and no declared space, with all their winners.
//    Entries that passed one at a time may yet fail together.
#pragma once

#include <deque>
#include <map>

#include "runner/case_source.hpp"
#include "runner/search/variant_search.hpp"

namespace gpuhost::runner {

struct SearchProgress {
  const VariantSearch* search = nullptr;  // null in the finals
  std::size_t jobs_left = 0;              // an estimate
  std::optional<double> budget_left_ns;
};

class SearchSource : public CaseSource {
 public:
  // `run` is a tuning's, whose budget counts from `began_ns`. Throws InputError.
  SearchSource(const scenario::Plan& plan, Subjects subjects, const Targets& targets,
               const RunRecord& run, WorkerPool& workers, double began_ns);

  CasesByBench cases_left() const override;
  void resume(const std::vector<CaseRecord>& earlier) override;
  std::optional<Job> next(const std::optional<std::string>& device) override;
  void tell(const CaseRecord& record) override;
  std::vector<BestRecord> winners() const override;

  SearchProgress progress() const;

 private:
  void add_searches(const Subject& subject, const Targets& targets, const RunRecord& run);
  std::optional<Job> next_trial();
  std::optional<Job> next_final();
  std::optional<Job> next_closing();

  const scenario::Plan& plan_;
  std::vector<Subject> subjects_;
  WorkerPool& workers_;
  double budget_ends_ns_;                 // infinite if there is none
  std::optional<double> search_ends_ns_;  // once the current one has begun
  CompilerPool compilers_;
  std::deque<VariantSearch> searches_;
  std::size_t current_ = 0;     // the first whose trials are not over
  std::vector<Job> baselines_;  // those left, which run beside the finalists
  int repeat_ = 1;
  // A case's closing run. It is due again whenever one of its searches gains a record.
  struct Closing {
    bool is_due = true;
    int repeat = 0;
  };
  std::map<const Subject*, Closing> closings_;
  scenario::Case closing_;
};

}  // namespace gpuhost::runner
