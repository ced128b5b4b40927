#include "tuning/search.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace gpuhost::tuning {
namespace {

// benchmarks/search.cpp measures the effect of these constants, on recorded spaces.

// The default and seven at random come first, so that the model has something to go by.
constexpr std::size_t random_starts = 8;
// Before each proposal, the pool gains the neighbours of the fastest few (the leaders), some random
// configurations, and some children of the best `parents`.
constexpr std::size_t leaders = 5, random_candidates = 2, children = 4, parents = 10;
// These bound the cost of one proposal: the points in the model, the size of the pool, and the
// values of one tunable that count as neighbours.
constexpr std::size_t most_modelled = 400, most_candidates = 300, most_neighbours = 32;
// The model is fitted to (best time / time) to this power, so that the differences among slow
// configurations count for little.
constexpr double sharpness = 3;
// The upper confidence bound is the predicted score plus this many standard deviations.
constexpr double optimism = 2.2;
// The steps of a walk through the space: for one more candidate, and before giving up on finding
// any.
constexpr std::int64_t brief_effort = 2000, full_effort = 100'000'000;

// A search ends when so many trials in a row bring no gain of `least_gain`. A smaller gain is
// within the error of a trial's few samples. Larger spaces get more trials: some for each value of
// a tunable beyond its first, counting up to `most_neighbours` of them. While nothing has passed,
// it waits several times as long.
constexpr double least_gain = 0.02;
constexpr std::size_t patience_for_a_value = 3, least_patience = 32,
                      patience_factor_if_none_passed = 4;

}  // namespace

Search::Search(const Space& space, std::uint64_t seed)
    : space_(space), random_(seed), surrogate_(space.tunables()) {}

Space::Wanted Search::unseen() const {
  return [this](const Configuration& one) { return !proposed_.contains(one); };
}

std::optional<Configuration> Search::draw_unseen(std::int64_t effort) {
  Space::Drawn drawn = space_.draw(random_, unseen(), effort);
  is_exhausted_ = drawn.is_proved_absent;
  return std::move(drawn.found);
}

void Search::consider(const Configuration& configuration) {
  if (proposed_.contains(configuration) || !space_.contains(configuration)) return;
  if (considered_.insert(configuration).second) candidates_.push_back({configuration});
}

// Those that differ in one value. Of a long list, the nearest values and a few at random.
void Search::consider_neighbours(const Configuration& centre) {
  bool is_alone = true;
  for (std::size_t axis = 0; axis < centre.size(); ++axis) {
    const std::size_t count = space_.tunables()[axis].values.size();
    Configuration changed = centre;
    for (std::size_t i = 0; i < std::min(count, most_neighbours); ++i) {
      const bool near = count <= most_neighbours || i < most_neighbours / 2;
      changed[axis] =
          (near ? centre[axis] + 4 * count + i - most_neighbours / 4 : random_()) % count;
      consider(changed);
      is_alone = is_alone && (changed == centre || !space_.contains(changed));
    }
  }
  is_sparse_ = is_sparse_ || is_alone;
}

// Each value from one of two good parents, and one value at random. In a sparse space that seldom
// keeps the rules, so it is then moved until it does.
Configuration Search::breed() {
  const auto parent = [this]() -> const Configuration& {
    const std::size_t place = random_() % std::min(ranking_.size(), parents);
    return std::next(ranking_.begin(), static_cast<std::ptrdiff_t>(place))->second;
  };
  Configuration child = parent();
  const Configuration& other = parent();
  for (std::size_t axis = 0; axis < child.size(); ++axis) {
    if (random_() % 2 != 0) child[axis] = other[axis];
  }
  const std::size_t mutated = random_() % child.size();
  child[mutated] = random_() % space_.tunables()[mutated].values.size();
  if (!is_sparse_) return child;
  return space_.near(child, unseen(), brief_effort).found.value_or(child);
}

void Search::add_candidates() {
  for (const auto& [time, leader] : ranking_ | std::views::take(leaders)) {
    if (explored_.insert(leader).second) consider_neighbours(leader);
  }
  for (std::size_t i = 0; i < random_candidates; ++i) {
    if (const auto drawn = draw_unseen(brief_effort)) consider(*drawn);
  }
  for (std::size_t i = 0; i < children && ranking_.size() > 1; ++i) consider(breed());
}

// Scores are standardized to a mean of 0 and a standard deviation of 1.
void Search::fit() {
  constexpr double failure = -1;  // the score of a configuration that failed
  const auto score_of = [this](double time) {
    return std::pow(ranking_.begin()->first / time, sharpness);
  };
  double sum = 0, squares = 0;
  for (const auto& [time, point] : ranking_) {
    sum += score_of(time);
    squares += score_of(time) * score_of(time);
  }
  const double count = std::max(static_cast<double>(ranking_.size()), 1.0), mean = sum / count;
  const double deviation = std::sqrt(std::max(squares / count - mean * mean, 1e-12));
  std::vector<std::optional<double>> scores;
  for (const Configuration& point : modelled_) {
    const auto told = times_.find(point);
    scores.emplace_back();
    if (told == times_.end()) continue;
    const std::optional<double>& time = told->second;
    scores.back() = time ? (score_of(*time) - mean) / deviation : failure;
  }
  surrogate_.fit(scores);
}

// A prediction's cost grows with the square of the points, so a long search keeps the better half.
void Search::forget_worst() {
  surrogate_ = Surrogate(space_.tunables());
  modelled_.clear();
  for (const auto& [time, point] : ranking_ | std::views::take(most_modelled / 2)) {
    surrogate_.add_point({point});
    modelled_.push_back(point);
  }
  candidates_.clear();
  considered_.clear();
  explored_.clear();
}

std::optional<Surrogate::Query> Search::take_most_promising() {
  if (candidates_.empty()) return std::nullopt;
  fit();
  std::vector<std::pair<double, std::size_t>> order;
  for (Surrogate::Query& candidate : candidates_) {
    const auto [mean, deviation] = surrogate_.predict(candidate);
    order.emplace_back(-(mean + optimism * deviation), order.size());
  }
  std::ranges::sort(order);
  Surrogate::Query best = std::move(candidates_[order[0].second]);
  std::vector<Surrogate::Query> kept;
  for (std::size_t i = 1; i < order.size(); ++i) {
    Surrogate::Query& candidate = candidates_[order[i].second];
    if (i <= most_candidates) {
      kept.push_back(std::move(candidate));
    } else {
      considered_.erase(candidate.configuration);
    }
  }
  candidates_ = std::move(kept);
  return best;
}

std::optional<Configuration> Search::propose() {
  if (modelled_.size() == most_modelled) forget_worst();
  const Configuration first(space_.tunables().size());
  std::optional<Surrogate::Query> chosen;
  if (proposed_.empty() && space_.contains(first)) {
    chosen = {first};
  } else if (proposed_.size() >= random_starts) {
    add_candidates();
    chosen = take_most_promising();
  }
  if (!chosen) {
    const std::optional<Configuration> drawn = draw_unseen(full_effort);
    if (!drawn) return std::nullopt;
    chosen = {*drawn};
  }
  proposed_.insert(chosen->configuration);
  modelled_.push_back(chosen->configuration);
  surrogate_.add_point(std::move(*chosen));
  return modelled_.back();
}

void Search::tell(const Configuration& configuration, std::optional<double> time) {
  times_[configuration] = time;
  if (!time) return;
  if (ranking_.empty() || *time < (1 - least_gain) * time_at_gain_) {
    time_at_gain_ = *time;
    told_at_gain_ = times_.size();
  }
  ranking_.emplace(*time, configuration);
}

std::size_t Search::patience_left() const {
  std::size_t patience = 0;
  for (const Tunable& tunable : space_.tunables())
    patience += patience_for_a_value * std::min(tunable.values.size() - 1, most_neighbours);
  patience = std::max(patience, least_patience);
  if (ranking_.empty()) patience *= patience_factor_if_none_passed;
  return patience - std::min(patience, times_.size() - told_at_gain_);
}

}  // namespace gpuhost::tuning
