#include "runner/search/search_source.hpp"

#include <algorithm>

#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "core/units.hpp"
#include "runner/run_file.hpp"

namespace gpuhost::runner {

void keep_tuned(scenario::Plan& plan) {
  std::set<std::pair<std::string, std::string>> baselines;
  for (const scenario::Case& planned : plan.cases) {
    const BenchRecord& bench = plan.benches[planned.bench].record;
    if (!planned.tuning.empty()) baselines.emplace(bench.baseline_holder(), bench.baseline);
  }
  if (baselines.empty()) {
    throw InputError(
        "there is nothing to tune: none of these variants declares values to choose from "
        "(`gpuhost list PLUGIN` shows them), so use `gpuhost run`");
  }
  std::erase_if(plan.cases, [&](const scenario::Case& planned) {
    return planned.tuning.empty() && !baselines.contains({plan.benches[planned.bench].record.name,
                                                          variant_of(plan, planned).name});
  });
}

std::string tuning_hash(const scenario::Plan& plan) {
  std::string text = plan_hash(plan);
  for (const scenario::Bench& bench : plan.benches) {
    for (const plugins::VariantInfo& variant : bench.plugin.variants) {
      for (const Tunable& tunable : variant.tunables) {
        text += '\n' + tunable.name;
        for (const Value& value : tunable.values) text += ' ' + show_value(value);
      }
    }
  }
  return hash_text(text);
}

SearchSource::SearchSource(const scenario::Plan& plan, const Targets& targets, const RunRecord& run,
                           const PoolOptions& options)
    : plan_(plan), budget_ns_(run.search.value().budget_ns), compilers_(targets.cpu, options) {
  const bool with_baselines = !run.search->exhaustive || run.shard.index == 0;
  for (const scenario::Case& planned : plan.cases) {
    for (const std::string& device : devices_for(variant_of(plan, planned), targets)) {
      if (!planned.tuning.empty()) {
        searches_.emplace_back(plan, planned, device, targets, run);
        continue;
      }
      for (int repeat = 1; with_baselines && repeat <= analysis::final_repeats; ++repeat)
        baselines_.push_back({&planned, device, repeat});
    }
  }
}

CasesByBench SearchSource::cases_left() const {
  CasesByBench left;
  for (const VariantSearch& search : searches_)
    left[plan_.benches[search.planned().bench].record.name] += search.jobs_left();
  for (const Job& job : baselines_) ++left[plan_.benches[job.planned->bench].record.name];
  return left;
}

// A budget may have ended a search early, which shows only in what followed it.
void SearchSource::resume(const std::vector<CaseRecord>& earlier) {
  for (const CaseRecord& record : earlier) {
    const auto owner = std::ranges::find_if(
        searches_, [&](const VariantSearch& search) { return search.owns(record); });
    const auto ended = record.repeat > 0 ? searches_.end() : owner;
    for (; ended - searches_.begin() > static_cast<std::ptrdiff_t>(current_); ++current_)
      searches_[current_].end_trials();
    tell(record);
  }
}

// Each search has an equal share of what is left of the budget, and at least one trial.
std::optional<Job> SearchSource::next_trial() {
  for (; current_ < searches_.size(); ++current_) {
    VariantSearch& search = searches_[current_];
    const double now = device::now_ns();
    if (budget_ends_ns_ == 0) budget_ends_ns_ = now + budget_ns_;
    if (search_ends_ns_ == 0) {
      search_ends_ns_ =
          now + (budget_ends_ns_ - now) / static_cast<double>(searches_.size() - current_);
    }
    if (budget_ns_ == 0 || now < search_ends_ns_ || search.tried() == 0) {
      if (std::optional<Job> job = search.next_trial(compilers_)) return job;
    }
    if (search.end_trials()) compilers_.stop();
    search_ends_ns_ = 0;
  }
  compilers_.stop();
  return std::nullopt;
}

// Each repeat has its own process. One that replaces a finalist may need an earlier repeat again.
std::optional<Job> SearchSource::next_final() {
  const auto in_this_repeat = [this](const Job& job) { return job.repeat == repeat_; };
  for (int tried = 0; tried < analysis::final_repeats; ++tried) {
    for (const VariantSearch& search : searches_) {
      const std::vector<Job>& finals = search.finals_left();
      const auto job = std::ranges::find_if(finals, in_this_repeat);
      if (job != finals.end()) return *job;
    }
    const auto baseline = std::ranges::find_if(baselines_, in_this_repeat);
    if (baseline != baselines_.end()) return *baseline;
    repeat_ = repeat_ % analysis::final_repeats + 1;
  }
  return std::nullopt;
}

std::optional<Job> SearchSource::next(const std::optional<std::string>& /*device*/) {
  std::optional<Job> job = next_trial();
  return job ? job : next_final();
}

void SearchSource::tell(const CaseRecord& record) {
  for (VariantSearch& search : searches_) {
    if (search.owns(record)) return search.tell(record);
  }
  std::erase_if(baselines_, [&](const Job& job) {
    return job.planned->id == record.id && job.device == record.device &&
           job.repeat == record.repeat;
  });
}

std::vector<BestRecord> SearchSource::winners() const {
  std::vector<BestRecord> winners;
  for (const VariantSearch& search : searches_) {
    if (std::optional<BestRecord> best = search.best()) winners.push_back(std::move(*best));
  }
  return winners;
}

SearchProgress SearchSource::progress() const {
  SearchProgress progress{.jobs_left = total(cases_left())};
  if (current_ == searches_.size()) return progress;
  progress.search = &searches_[current_];
  if (budget_ns_ > 0) progress.budget_left_ns = std::max(0.0, budget_ends_ns_ - device::now_ns());
  return progress;
}

}  // namespace gpuhost::runner
