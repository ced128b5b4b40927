#include "runner/search/proposals.hpp"

#include <fmt/core.h>

#include "core/input_error.hpp"
#include "runner/job.hpp"
#include "runner/process/signals.hpp"
#include "scenario/limits.hpp"

namespace gpuhost::runner {

tuning::Space space_of(const scenario::Plan& plan, const scenario::Case& planned) {
  const plugins::VariantInfo& variant = variant_of(plan, planned);
  tuning::Space space(variant.tunables, variant.rules,
                      with_defaults(plan.benches[planned.bench].plugin, planned.params));
  space.give_up_when([] {
    throw_if_stopped();
    return false;
  });
  return space;
}

std::vector<tuning::Configuration> list_space(const tuning::Space& space, const std::string& id,
                                              Shard shard) {
  std::optional<std::vector<tuning::Configuration>> all = space.list(scenario::max_cases);
  if (!all) {
    throw InputError(fmt::format(
        "{} has {:.3g} combinations, which are too many to list; narrow them with --set, or search "
        "them with neither --exhaustive nor --dry-run",
        id, space.combinations()));
  }
  std::vector<tuning::Configuration> ours;
  for (std::size_t i = shard.index; i < all->size(); i += shard.count)
    ours.push_back(std::move((*all)[i]));
  return ours;
}

Proposals::Proposals(const tuning::Space& space, const std::string& id, const RunRecord& run,
                     Compiling compiling)
    : most_ahead_(compiling == Compiling::in_turn ? 1 : tuning::compiled_ahead),
      in_batches_(compiling == Compiling::in_batches),
      untried_(space.combinations()),
      has_budget_(run.search.value().budget_ns > 0) {
  if (!run.search->exhaustive) {
    // A batch of twice as many is, on average, as far ahead of the results.
    if (in_batches_) most_ahead_ *= 2;
    search_ = std::make_unique<tuning::Search>(space, run.seed);
    return;
  }
  // No result changes the order, so there may be enough ahead to cover a slow compilation.
  constexpr std::size_t listed_ahead = 256;
  most_ahead_ = listed_ahead;
  std::ranges::move(list_space(space, id, run.shard), std::back_inserter(listed_));
}

Proposals::Proposals(const tuning::Space& space) : most_ahead_(1), untried_(space.combinations()) {
  std::ranges::move(list_space(space, "", {}), std::back_inserter(listed_));
}

std::optional<tuning::Configuration> Proposals::propose() {
  std::optional<tuning::Configuration> next;
  if (!listed_.empty()) {
    next = std::move(listed_.front());
    listed_.pop_front();
  } else if (search_ && (has_budget_ || search_->patience_left() > 0)) {
    next = search_->propose();
    if (next) return next;
    why_no_more_ = search_->is_exhausted() ? SearchEnd::exhausted : SearchEnd::none_found;
    search_.reset();
  } else if (search_) {
    why_no_more_ = untried_ > 0 ? SearchEnd::no_gain : SearchEnd::exhausted;
  }
  return next;
}

const std::deque<tuning::Configuration>& Proposals::ahead() {
  if (is_over_ || (in_batches_ && !ahead_.empty())) return ahead_;
  while (ahead_.size() < most_ahead_) {
    std::optional<tuning::Configuration> next = propose();
    if (!next) break;
    if (!told_.contains(*next)) ahead_.push_back(std::move(*next));
  }
  if (ahead_.empty()) {
    ending_ = why_no_more_;
    end();
  }
  return ahead_;
}

void Proposals::tell(const tuning::Configuration& configuration, std::optional<double> time) {
  ahead();  // as it was when this was tried, if this is a replay
  std::erase(ahead_, configuration);
  told_.insert(configuration);
  --untried_;
  if (search_) search_->tell(configuration, time);
  ahead();
}

void Proposals::end() {
  is_over_ = true;
  search_.reset();
  listed_.clear();
  ahead_.clear();
}

std::size_t Proposals::left() const {
  if (!search_) return listed_.size() + ahead_.size();
  const auto awaited = static_cast<double>(ahead_.size() + search_->patience_left());
  return static_cast<std::size_t>(std::max(std::min(awaited, untried_), 1.0));
}

}  // namespace gpuhost::runner
