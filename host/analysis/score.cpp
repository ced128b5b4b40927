#include "analysis/score.hpp"

#include "analysis/identity.hpp"
#include "core/statistics.hpp"

namespace gpuhost::analysis {

void Scorer::add(const CaseRecord& record, int repeats) {
  if (!record.grade || record.variant == model_variant) return;
  const std::string key = record.id + '\n' + record.device;
  Verdict& verdict = unfinished_[key];
  verdict.problem = record.bench + point_of(record);
  if (record.grade->stage) verdict.stage = name_of(*record.grade->stage);
  if (record.status == Status::ok) verdict.speed_ups.push_back(record.grade->speed_up);
  if (++verdict.repeats < repeats) return;
  count(verdict);
  unfinished_.erase(key);
}

void Scorer::count(const Verdict& verdict) {
  if (verdict.stage.empty() && verdict.speed_ups.empty()) {
    ++counts_.ungraded;
    return;
  }
  Problem& problem = problems_[verdict.problem];
  ++problem.solutions;
  ++counts_.solutions;
  if (!verdict.stage.empty()) {
    ++counts_.failures[verdict.stage];
    return;
  }
  ++counts_.correct;
  for (std::size_t i = 0; i < fast_thresholds.size(); ++i)
    problem.fast[i] += median(verdict.speed_ups) > fast_thresholds[i] ? 1 : 0;
}

Score Scorer::score() const {
  Scorer whole = *this;
  for (const auto& [key, verdict] : unfinished_) whole.count(verdict);
  Score score = whole.counts_;
  score.problems = whole.problems_.size();
  for (std::size_t i = 0; i < fast_thresholds.size() && score.problems > 0; ++i) {
    Score::Fast fast{fast_thresholds[i]};
    for (const auto& [name, problem] : whole.problems_) {
      fast.best += problem.fast[i] > 0 ? 1 : 0;
      fast.typical += static_cast<double>(problem.fast[i]) / static_cast<double>(problem.solutions);
    }
    fast.best /= static_cast<double>(score.problems);
    fast.typical /= static_cast<double>(score.problems);
    score.fast.push_back(fast);
  }
  return score;
}

Score score_of(const Results& results) {
  Scorer scorer;
  for (const CaseRecord& record : results.cases)
    scorer.add(record, results.runs.at(record.run).repeats);
  return scorer.score();
}

}  // namespace gpuhost::analysis
