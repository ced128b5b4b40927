#include "tuning/space.hpp"

#include <algorithm>

#include "tuning/expression.hpp"

namespace gpuhost::tuning {
namespace {

// Tests each rule as soon as all its names have values, which prunes a walk early.
class RuleTest {
 public:
  RuleTest(const std::vector<Tunable>& tunables, const std::vector<std::string>& rules,
           const std::vector<Param>& params)
      : tunables_(tunables),
        scope_(with_first_values(params, tunables)),
        first_tunable_(params.size()),
        by_length_(tunables.size() + 1) {
    for (const std::string& text : rules) {
      Rule rule{Expression(text, scope_)};
      std::size_t length = 0;
      for (const std::size_t place : rule.expression.places()) {
        if (place < first_tunable_) continue;
        rule.axes.push_back(place - first_tunable_);
        length = std::max(length, rule.axes.back() + 1);
      }
      by_length_[length].push_back(std::move(rule));
    }
  }

  bool operator()(const Configuration& configuration, std::size_t length) {
    return std::ranges::none_of(by_length_[length], [&](const Rule& rule) {
      for (const std::size_t axis : rule.axes)
        scope_[first_tunable_ + axis].value = tunables_[axis].values[configuration[axis]];
      try {
        return rule.expression.evaluate(scope_) == 0;
      } catch (const ExpressionError&) {
        return false;
      }
    });
  }

 private:
  struct Rule {
    Expression expression;
    std::vector<std::size_t> axes;
  };

  std::vector<Tunable> tunables_;
  std::vector<Param> scope_;
  std::size_t first_tunable_;
  std::vector<std::vector<Rule>> by_length_;
};

}  // namespace

std::vector<Param> with_first_values(std::vector<Param> params,
                                     const std::vector<Tunable>& tunables) {
  for (const Tunable& tunable : tunables) params.push_back({tunable.name, tunable.values.front()});
  return params;
}

Space::Space(std::vector<Tunable> tunables, const std::vector<std::string>& rules,
             const std::vector<Param>& params)
    : tunables_(std::move(tunables)), admits_(RuleTest(tunables_, rules, params)) {}

double Space::combinations() const {
  double count = 1;
  for (const Tunable& tunable : tunables_) count *= static_cast<double>(tunable.values.size());
  return count;
}

bool Space::contains(const Configuration& configuration) const {
  for (std::size_t length = 0; length <= tunables_.size(); ++length) {
    if (!admits_(configuration, length)) return false;
  }
  return true;
}

std::vector<Param> Space::values_of(const Configuration& configuration) const {
  std::vector<Param> values;
  values.reserve(tunables_.size());
  for (std::size_t axis = 0; axis < tunables_.size(); ++axis)
    values.push_back({tunables_[axis].name, tunables_[axis].values[configuration[axis]]});
  return values;
}

std::optional<Configuration> Space::find(const std::vector<Param>& values) const {
  Configuration configuration;
  for (const Tunable& tunable : tunables_) {
    const auto given = std::ranges::find(values, tunable.name, &Param::name);
    if (given == values.end()) return std::nullopt;
    const auto value = std::ranges::find(tunable.values, given->value);
    if (value == tunable.values.end()) return std::nullopt;
    configuration.push_back(value - tunable.values.begin());
  }
  return configuration;
}

bool Space::walk(const Configuration& start, std::int64_t steps, const Wanted& stop) const {
  Configuration at = start;
  const std::function<bool(std::size_t)> descend = [&](std::size_t length) {
    if (--steps < 0) return false;
    if (!admits_(at, length)) return true;
    if (length == at.size()) return !stop(at);
    const std::size_t count = tunables_[length].values.size();
    for (std::size_t step = 0; step < count; ++step) {
      at[length] = (start[length] + step) % count;
      if (!descend(length + 1)) return false;
    }
    return true;
  };
  return descend(0);
}

std::optional<std::vector<Configuration>> Space::list(std::size_t most) const {
  constexpr std::int64_t most_steps = 100'000'000;
  std::vector<Configuration> all;
  const bool whole = walk(Configuration(tunables_.size()), most_steps, [&](const auto& found) {
    all.push_back(found);
    return all.size() > most;
  });
  if (!whole) return std::nullopt;
  return all;
}

// Guesses are uniform. Where the rules leave too little to hit, walks of growing length follow, so
// that no barren corner takes all the effort (Luby, Sinclair and Zuckerman, 1993).
std::optional<Configuration> Space::draw(Random& random, const Wanted& wanted,
                                         std::int64_t effort) const {
  constexpr int guesses = 200;
  Configuration guess(tunables_.size());
  const auto shuffle = [&] {
    for (std::size_t axis = 0; axis < guess.size(); ++axis)
      guess[axis] = random() % tunables_[axis].values.size();
  };
  for (int attempt = 0; attempt < guesses; ++attempt) {
    shuffle();
    if (contains(guess) && wanted(guess)) return guess;
  }
  std::optional<Configuration> found;
  const Wanted keep = [&](const Configuration& one) {
    if (wanted(one)) found = one;
    return found.has_value();
  };
  for (std::int64_t steps = guesses; effort > 0 && !found; steps += steps / 4) {
    shuffle();
    if (walk(guess, steps, keep)) break;
    effort -= steps;
  }
  return found;
}

}  // namespace gpuhost::tuning
