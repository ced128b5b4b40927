#include "runner/search/search_source.hpp"

#include <algorithm>

namespace gpuhost::runner {

SearchSource::SearchSource(const scenario::Plan& plan, Subjects subjects, const Targets& targets,
                           const RunRecord& run, WorkerPool& workers, double began_ns)
    : plan_(plan),
      subjects_(std::move(subjects.searched)),
      workers_(workers),
      budget_ends_ns_(run.search.value().budget_ns > 0 ? began_ns + run.search->budget_ns
                                                       : INFINITY),
      compilers_(targets.cpu, workers.options()) {
  for (const Subject& subject : subjects_) add_searches(subject, targets, run);
  if (run.search->exhaustive && run.shard.index != 0) return;
  for (Job job : subjects.baselines) {
    for (; job.repeat <= analysis::final_repeats; ++job.repeat) baselines_.push_back(job);
  }
}

// Each list is searched with the leaders of those before it, and the declared space with them all.
void SearchSource::add_searches(const Subject& subject, const Targets& targets,
                                const RunRecord& run) {
  const std::size_t first = searches_.size();
  const auto add = [&](std::optional<std::size_t> list) {
    const auto pins = [this, &subject, first, end = searches_.size()] {
      std::vector<ListEntry> leading = subject.survey.pins;
      for (std::size_t i = first; i < end; ++i) {
        if (const CaseRecord* leader = searches_[i].leader())
          leading = with_entry(leading, {*searches_[i].candidates().list, leader->tuning});
      }
      return leading;
    };
    searches_.emplace_back(Candidates(plan_, targets, subject, list, pins), run);
  };
  for (std::size_t list = 0; subject.searches_lists && list < subject.survey.lists.size(); ++list) {
    add(list);
    if (searches_.back().candidates().lacks_pins()) break;
  }
  if (!subject.planned.tuning.empty()) {
    add(std::nullopt);
  } else if (subject.searches_lists) {
    closings_[&subject] = {};
  }
}

CasesByBench SearchSource::cases_left() const {
  CasesByBench left;
  for (const VariantSearch& search : searches_)
    left[search.candidates().bench().record.name] += search.jobs_left();
  for (const Job& job : baselines_) ++left[plan_.benches[job.planned->bench].record.name];
  for (const auto& [subject, closing] : closings_)
    left[plan_.benches[subject->planned.bench].record.name] += closing.is_due ? 1 : 0;
  return left;
}

// A budget may have ended a search early, which shows only in what followed it. With a new budget,
// it goes on.
void SearchSource::resume(const std::vector<CaseRecord>& earlier) {
  for (const CaseRecord& record : earlier) tell(record);
  if (!std::isinf(budget_ends_ns_)) return;
  for (const CaseRecord& record : earlier) {
    const auto owner = std::ranges::find_if(
        searches_, [&](const VariantSearch& search) { return search.candidates().has(record); });
    const auto ended = record.repeat > 0 ? searches_.end() : owner;
    for (; ended - searches_.begin() > static_cast<std::ptrdiff_t>(current_); ++current_)
      searches_[current_].trials().end();
  }
}

// Each search has an equal share of what is left of the budget, and at least one trial.
std::optional<Job> SearchSource::next_trial() {
  for (; current_ < searches_.size(); ++current_) {
    Trials& trials = searches_[current_].trials();
    if (!search_ends_ns_) {
      const double now = device::now_ns();
      search_ends_ns_ =
          now + (budget_ends_ns_ - now) / static_cast<double>(searches_.size() - current_);
    }
    if (std::optional<Job> job = trials.next(compilers_, workers_, *search_ends_ns_)) return job;
    if (trials.end()) compilers_.stop();
    search_ends_ns_.reset();
  }
  compilers_.stop();
  return std::nullopt;
}

// Each repeat has its own process. One that replaces a finalist may need an earlier repeat again.
std::optional<Job> SearchSource::next_final() {
  constexpr int repeats = analysis::final_repeats + 1;  // the last is of the sustained loads
  const auto in_this_repeat = [this](const Job& job) { return job.repeat == repeat_; };
  for (int tried = 0; tried < repeats; ++tried) {
    const auto baseline = std::ranges::find_if(baselines_, in_this_repeat);
    if (baseline != baselines_.end()) return *baseline;
    for (const VariantSearch& search : searches_) {
      const std::vector<Job>& finals = search.finals_left();
      const auto job = std::ranges::find_if(finals, in_this_repeat);
      if (job != finals.end()) return *job;
    }
    repeat_ = repeat_ % repeats + 1;
  }
  return std::nullopt;
}

// The case as a program that uses the winners would run it.
std::optional<Job> SearchSource::next_closing() {
  for (auto& [subject, closing] : closings_) {
    if (!std::exchange(closing.is_due, false)) continue;
    closing_ = subject->planned;
    for (const VariantSearch& search : searches_) {
      if (&search.candidates().subject != subject) continue;
      if (const auto best = search.best())
        closing_.pins.push_back({best->autotuner.value(), best->tuning});
    }
    if (closing_.pins.size() == subject->survey.lists.size())
      return Job{&closing_, subject->device, closing.repeat, nullptr, true};
  }
  return std::nullopt;
}

std::optional<Job> SearchSource::next(const std::optional<std::string>& /*device*/) {
  std::optional<Job> job = next_trial();
  if (!job) job = next_final();
  return job ? job : next_closing();
}

void SearchSource::tell(const CaseRecord& record) {
  for (VariantSearch& search : searches_) {
    if (!search.candidates().has(record)) continue;
    const auto closing = closings_.find(&search.candidates().subject);
    if (closing != closings_.end()) closing->second.is_due = true;
    return search.tell(record);
  }
  std::erase_if(baselines_, [&](const Job& job) {
    return job.planned->id == record.id && job.device == record.device &&
           job.repeat == record.repeat;
  });
  for (auto& [subject, closing] : closings_) {
    if (subject->planned.id == record.id && subject->device == record.device)
      closing = {false, record.repeat + 1};
  }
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
  if (!std::isinf(budget_ends_ns_))
    progress.budget_left_ns = std::max(0.0, budget_ends_ns_ - device::now_ns());
  return progress;
}

}  // namespace gpuhost::runner
