// Chooses the configurations to measure, by Bayesian optimization. It starts with the default and a
// few at random. After that, a Gaussian process scores a pool of candidates, and the one with the
// highest upper confidence bound is next. The pool has neighbours of the fastest so far, crossovers
// of two good ones, and a few at random, so the whole space is never listed.
//
// What it proposes is a function of its seed and of what it has been told, in order, so a search is
// resumed by telling it all again.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "tuning/space.hpp"
#include "tuning/surrogate.hpp"

namespace gpuhost::tuning {

// How many configurations are proposed before the first result comes in, when they are compiled
// ahead. It is not the number of cores, since a replay on another machine must make the same
// choices.
inline constexpr std::size_t compiled_ahead = 16;

class Search {
 public:
  // The space must outlive it.
  Search(const Space& space, std::uint64_t seed);

  // One that it has not proposed before, the default first. Nothing once it can find no more.
  std::optional<Configuration> propose();
  // Whether it is proved that there are no more.
  bool is_exhausted() const { return is_exhausted_; }
  // The time of one that was proposed; nothing if it failed.
  void tell(const Configuration& configuration, std::optional<double> time);
  // How many more results without a gain will end the search.
  std::size_t patience_left() const;

 private:
  std::optional<Configuration> draw_unseen(std::int64_t effort);
  void consider(const Configuration& configuration);
  void consider_neighbours(const Configuration& centre);
  Space::Wanted unseen() const;
  Configuration breed();
  void add_candidates();
  void fit();
  void forget_worst();
  std::optional<Surrogate::Query> take_most_promising();

  const Space& space_;
  Random random_;
  Surrogate surrogate_;
  std::vector<Configuration> modelled_;  // the surrogate's points
  std::vector<Surrogate::Query> candidates_;
  std::set<Configuration> proposed_, considered_, explored_;
  std::map<Configuration, std::optional<double>> times_;
  std::multimap<double, Configuration> ranking_;
  double time_at_gain_ = 0;
  std::size_t told_at_gain_ = 0;
  bool is_exhausted_ = false;
  bool is_sparse_ = false;  // a leader had no neighbour that keeps the rules
};

}  // namespace gpuhost::tuning
