#include "tuning/space.hpp"

#include <algorithm>
#include <memory>
#include <set>

#include "core/regex.hpp"
#include "core/units.hpp"
#include "tuning/expression.hpp"

namespace gpuhost::tuning {
namespace {

struct Rule {
  Expression expression;
  std::vector<std::size_t> axes;  // of the tunables that it uses
};

// Tests each rule as soon as all its names have values, and by their bounds before that.
class RuleTest {
 public:
  RuleTest(const std::vector<Tunable>& tunables, const std::vector<std::string>& rules,
           const std::vector<Param>& params)
      : tunables_(tunables),
        scope_(with_first_values(params, tunables)),
        first_tunable_(params.size()),
        complete_(tunables.size() + 1),
        begun_(tunables.size() + 1) {
    for (const Param& param : scope_) bounds_.push_back(exactly(param.value));
    for (const Tunable& tunable : tunables) {
      const bool is_text = std::holds_alternative<std::string>(tunable.values[0]);
      Bounds& all = open_.emplace_back(is_text ? Bounds{0, 1, 1} : exactly(tunable.values[0]));
      for (const Value& value : tunable.values) all = either(all, exactly(value));
    }
    for (const std::string& text : rules) add({Expression(text, scope_)});
  }

  bool admits(const Configuration& configuration, std::size_t length) {
    return std::ranges::none_of(complete_[length], [&](const Rule& rule) {
      for (const std::size_t axis : rule.axes)
        scope_[first_tunable_ + axis].value = tunables_[axis].values[configuration[axis]];
      try {
        return rule.expression.evaluate(scope_) == 0;
      } catch (const ExpressionError&) {
        return false;
      }
    });
  }

  bool may_complete(const Configuration& configuration, std::size_t length) {
    return std::ranges::none_of(begun_[length], [&](const Rule& rule) {
      for (const std::size_t axis : rule.axes) {
        const Value& value = tunables_[axis].values[configuration[axis]];
        scope_[first_tunable_ + axis].value = value;
        bounds_[first_tunable_ + axis] = axis < length ? exactly(value) : open_[axis];
      }
      return rule.expression.is_never_true(scope_, bounds_);
    });
  }

 private:
  void add(Rule rule) {
    std::set<std::size_t> lengths{0};
    for (const std::size_t place : rule.expression.places()) {
      if (place < first_tunable_ || !lengths.insert(place - first_tunable_ + 1).second) continue;
      rule.axes.push_back(place - first_tunable_);
    }
    for (const std::size_t length : lengths)
      (length == *lengths.rbegin() ? complete_ : begun_)[length].push_back(rule);
  }

  std::vector<Tunable> tunables_;
  std::vector<Param> scope_;
  std::vector<Bounds> bounds_;  // of the scope
  std::vector<Bounds> open_;    // of each tunable, while it has no value
  std::size_t first_tunable_;
  // Indexed by how many tunables have a value: the rules that the latest of those completes, and
  // the rules that use it but still lack a later one.
  std::vector<std::vector<Rule>> complete_, begun_;
};

}  // namespace

std::vector<Param> with_first_values(std::vector<Param> params,
                                     const std::vector<Tunable>& tunables) {
  for (const Tunable& tunable : tunables) params.push_back({tunable.name, tunable.values.front()});
  return params;
}

bool declares_template_parameter(std::string_view source, const std::string& name) {
  return Regex(R"(\btemplate\s*<([^<>]|<[^<>]*>)*\w\s+)" + name + R"(\s*[,=>])")
      .search(source)
      .has_value();
}

Space::Space(std::vector<Tunable> tunables, const std::vector<std::string>& rules,
             const std::vector<Param>& params)
    : tunables_(std::move(tunables)) {
  const auto test = std::make_shared<RuleTest>(tunables_, rules, params);
  admits_ = std::bind_front(&RuleTest::admits, test);
  may_complete_ = std::bind_front(&RuleTest::may_complete, test);
}

Space::Space(std::vector<std::vector<Param>> entries)
    : tunables_{{"entry", std::vector<Value>(entries.size())}},
      entries_(std::move(entries)),
      admits_([](const Configuration&, std::size_t) { return true; }) {}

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
  if (!entries_.empty()) return entries_[configuration[0]];
  std::vector<Param> values;
  values.reserve(tunables_.size());
  for (std::size_t axis = 0; axis < tunables_.size(); ++axis)
    values.push_back({tunables_[axis].name, tunables_[axis].values[configuration[axis]]});
  return values;
}

std::optional<Configuration> Space::find(const std::vector<Param>& values) const {
  Configuration configuration;
  if (!entries_.empty()) {
    // A file has 2 where a list has 2.0.
    const auto entry = std::ranges::find(entries_, show_values(values), show_values);
    if (entry == entries_.end()) return std::nullopt;
    configuration.push_back(entry - entries_.begin());
    return configuration;
  }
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
    constexpr std::int64_t between_looks = 4096;
    --steps;
    if (steps < 0 || (steps % between_looks == 1 && must_end_())) return false;
    if (!admits_(at, length) || !may_complete_(at, length)) return true;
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

Space::Drawn Space::near(const Configuration& start, const Wanted& wanted,
                         std::int64_t effort) const {
  Drawn drawn;
  drawn.is_proved_absent = walk(start, effort, [&](const Configuration& one) {
    if (wanted(one)) drawn.found = one;
    return drawn.found.has_value();
  });
  return drawn;
}

// It first tries uniform random guesses. If the rules leave too few configurations for those to
// hit, it restarts a depth-first walk from random points, with growing limits, so that no empty
// region takes all the effort (Luby, Sinclair and Zuckerman, 1993).
Space::Drawn Space::draw(Random& random, const Wanted& wanted, std::int64_t effort) const {
  constexpr int guesses = 200;
  Configuration guess(tunables_.size());
  const auto shuffle = [&] {
    for (std::size_t axis = 0; axis < guess.size(); ++axis)
      guess[axis] = random() % tunables_[axis].values.size();
  };
  for (int attempt = 0; attempt < guesses; ++attempt) {
    shuffle();
    if (contains(guess) && wanted(guess)) return {guess};
  }
  for (std::int64_t steps = guesses; effort > 0; steps += steps / 4) {
    shuffle();
    Drawn drawn = near(guess, wanted, steps);
    if (drawn.found || drawn.is_proved_absent || must_end_()) return drawn;
    effort -= steps;
  }
  return {};
}

}  // namespace gpuhost::tuning
