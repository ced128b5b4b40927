// The configurations of a variant at one point: its tunables' values, crossed, less what its rules
// exclude. Nothing here lists them unless it is asked to.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "core/enums.hpp"

namespace gpuhost::tuning {

// Far above real use. The place of a value must fit in an element of a Configuration.
inline constexpr std::size_t max_tunables = 64, max_tunable_values = 4096;

// For each tunable, the place of its value. The default is all zeros.
using Configuration = std::vector<std::uint16_t>;
// The standard fixes its sequence, so a search replays on any machine.
using Random = std::mt19937_64;

// `params`, and then each tunable with its first value: the names that a rule may use.
std::vector<Param> with_first_values(std::vector<Param> params,
                                     const std::vector<Tunable>& tunables);

// Whether C++ `source` has a template parameter of this name, which a tuned macro would break.
bool declares_template_parameter(std::string_view source, const std::string& name);

class Space {
 public:
  // Whether the first `length` values of a configuration break no rule, given that those before the
  // last of them broke none.
  using Test = std::function<bool(const Configuration&, std::size_t length)>;
  using Wanted = std::function<bool(const Configuration&)>;

  Space(std::vector<Tunable> tunables, Test admits)
      : tunables_(std::move(tunables)), admits_(std::move(admits)) {}
  // A rule that cannot be evaluated excludes nothing, so that its fault is seen when it is run.
  Space(std::vector<Tunable> tunables, const std::vector<std::string>& rules,
        const std::vector<Param>& params);
  // Just these, in this order. They need not have the same names.
  explicit Space(std::vector<std::vector<Param>> entries);

  // `must_end` is called often while configurations are being sought, and ends the looking if it
  // returns true. It may throw.
  void give_up_when(std::function<bool()> must_end) { must_end_ = std::move(must_end); }

  const std::vector<Tunable>& tunables() const { return tunables_; }
  double combinations() const;  // before the rules
  bool contains(const Configuration& configuration) const;

  std::vector<Param> values_of(const Configuration& configuration) const;
  std::optional<Configuration> find(const std::vector<Param>& values) const;

  // In order. Nothing if there are over `most`, or if they would take too long to find.
  std::optional<std::vector<Configuration>> list(std::size_t most) const;
  struct Drawn {
    std::optional<Configuration> found;
    bool is_proved_absent = false;  // or else, if none was found, the effort or the time ran out
  };
  // One that is `wanted`, at random, within `effort` steps.
  Drawn draw(Random& random, const Wanted& wanted, std::int64_t effort) const;
  // One that is `wanted`, and keeps the first values of `start` for as long as it can.
  Drawn near(const Configuration& start, const Wanted& wanted, std::int64_t effort) const;

 private:
  // Depth first, each tunable starting from its value in `start`, until `stop` is true of one.
  // Returns whether it came to the end within `steps`.
  bool walk(const Configuration& start, std::int64_t steps, const Wanted& stop) const;

  std::vector<Tunable> tunables_;
  std::vector<std::vector<Param>> entries_;  // if it has these, its one tunable counts them
  Test admits_;
  Test may_complete_ = [](const Configuration&, std::size_t) { return true; };
  std::function<bool()> must_end_ = [] { return false; };
};

}  // namespace gpuhost::tuning
