#include "worker/measure/stopping_rule.hpp"

#include <algorithm>

namespace gpuhost::worker {

bool is_precise(const Timing& timing, double precision) {
  constexpr double coarse_tick_ns = 250;
  if (timing.samples_ns.size() < Timing::fewest_for_an_interval) return false;
  const double wanted = precision * timing.median_ns;
  const double reach =
      std::max(timing.median_ns - timing.ci95_ns[0], timing.ci95_ns[1] - timing.median_ns);
  // Before Hopper a tick may be a microsecond. Samples that agree on it are known no better.
  if (timing.tick_ns >= coarse_tick_ns) return std::max(reach, timing.tick_ns) <= wanted;
  // A trace's ticks are rescaled to the host's clock, so neighbours may be 33 ns apart and not 32.
  return reach <= std::max(wanted, timing.tick_ns + 1);
}

Progress PrecisionRule::next_look(std::int64_t samples) const {
  return {samples == 0 ? 1 : std::min(next_look_, limits_.max_samples), limits_.budget_ns};
}

std::optional<Stop> PrecisionRule::stop(Progress progress,
                                        const std::function<const Timing&()>& summarize) {
  constexpr std::int64_t fewest_to_settle = 40;
  // A round is a launch with its preparation and checks. In a longer one, preparing the cache is a
  // small part, so little is gained by leaving that out.
  constexpr double quick_round_ns = 500e3;
  const std::int64_t taken = progress.samples;
  const std::int64_t fewest = std::max(limits_.min_launches, limits_.min_samples);
  const std::int64_t earliest =
      settles_early_ ? std::min(fewest, std::max(fewest_to_settle, limits_.min_samples)) : fewest;
  if (taken == 1) next_look_ = earliest;
  const bool full = taken >= limits_.max_samples;
  const bool spent = taken >= limits_.min_samples && progress.elapsed_ns >= limits_.budget_ns;
  if (taken < next_look_ && !full && !spent) return std::nullopt;

  // Computing the interval is slow, and each time is another chance to stop on a lucky one.
  next_look_ = taken < fewest ? std::min(2 * taken, fewest) : taken + taken / 4 + 1;
  const double round_ns = progress.elapsed_ns / static_cast<double>(taken);
  const bool is_quick = round_ns <= quick_round_ns && !full &&
                        round_ns * static_cast<double>(fewest) <= limits_.budget_ns;
  if (taken >= (is_quick ? earliest : fewest) && is_precise(summarize(), limits_.precision))
    return Stop::precision;
  if (full) return Stop::max_samples;
  return spent ? std::optional(Stop::budget) : std::nullopt;
}

std::optional<Stop> CountRule::stop(Progress progress, const std::function<const Timing&()>&) {
  if (progress.samples >= end_.samples) return Stop::max_samples;
  return progress.elapsed_ns >= end_.elapsed_ns ? std::optional(Stop::budget) : std::nullopt;
}

// Looks after 2 samples, and then after every 6, up to 30. Noise only ever adds time, so a
// candidate is dropped when even its quickest sample is 10% behind. A precision of 1% is enough to
// choose finalists, which are then timed in full.
std::optional<Stop> ScreeningRule::stop(Progress progress,
                                        const std::function<const Timing&()>& summarize) {
  constexpr double behind = 1.1, precision = 0.01, share_of_budget = 0.1;
  constexpr std::int64_t first_look = 2, later_looks = Timing::fewest_for_an_interval, most = 30;
  const std::int64_t taken = progress.samples;
  if (taken >= std::min(most, limits_.max_samples)) return Stop::max_samples;
  if (taken != first_look && taken % later_looks != 0) return std::nullopt;
  const Timing& timing = summarize();
  const double quickest = std::ranges::min(timing.samples_ns);
  if (pace_ns_ > 0 && quickest > behind * pace_ns_ + timing.tick_ns) return Stop::outpaced;
  if (is_precise(timing, precision)) return Stop::precision;
  const bool spent = progress.elapsed_ns >= share_of_budget * limits_.budget_ns;
  return spent && taken != first_look ? std::optional(Stop::budget) : std::nullopt;
}

}  // namespace gpuhost::worker
