// The configurations of one search, in the order to try them. Some are chosen ahead of their turn,
// so that they can be compiled meanwhile.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <set>

#include "scenario/plan.hpp"
#include "tuning/search.hpp"

namespace gpuhost::runner {

// Looking through it throws Stopped.
tuning::Space space_of(const scenario::Plan& plan, const scenario::Case& planned);

// One shard's part of them all. Throws InputError if they are too many to list.
std::vector<tuning::Configuration> list_space(const tuning::Space& space, const std::string& id,
                                              Shard shard);

// When a search's configurations are compiled.
enum class Compiling {
  in_turn,     // each as it is tried
  ahead,       // in other workers, while earlier ones are tried
  in_batches,  // by the worker that measures, whenever it has none left to try
};

class Proposals {
 public:
  // The space must outlive these. The first is for a tuning's `run`, and throws InputError.
  Proposals(const tuning::Space& space, const std::string& id, const RunRecord& run,
            Compiling compiling);
  // All of them, in order.
  explicit Proposals(const tuning::Space& space);

  // Those that are chosen and not yet tried, of which any may be next. It is empty once the search
  // is over.
  const std::deque<tuning::Configuration>& ahead();
  // The time of one that was tried; nothing if it failed.
  void tell(const tuning::Configuration& configuration, std::optional<double> time);
  void end();

  // How many are left: an estimate, which is 0 only if the search is over.
  std::size_t left() const;
  // Nothing unless it has ended by itself.
  std::optional<SearchEnd> ending() const { return ending_; }

 private:
  std::optional<tuning::Configuration> propose();

  std::size_t most_ahead_;
  bool in_batches_ = false;
  double untried_;                          // at most
  bool has_budget_ = false;                 // then it goes on without gains, until end()
  std::unique_ptr<tuning::Search> search_;  // null if they are listed, or it has no more
  std::deque<tuning::Configuration> listed_, ahead_;
  std::set<tuning::Configuration> told_;
  SearchEnd why_no_more_ = SearchEnd::exhausted;
  std::optional<SearchEnd> ending_;
  bool is_over_ = false;
};

}  // namespace gpuhost::runner
