#include "analysis/compare/ratio.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <map>
#include <numbers>
#include <optional>

#include "core/statistics.hpp"

namespace gpuhost::analysis {
namespace {

// Times here are logarithms, so that differences are ratios and spreads are shares.
using Logs = std::vector<double>;

Logs sorted_logs(const Repeats& repeats) {
  Logs logs(repeats.medians_ns.size());
  std::ranges::transform(repeats.medians_ns, logs.begin(), [](double ns) { return std::log(ns); });
  std::ranges::sort(logs);
  return logs;
}

struct Moments {
  double mean = 0;
  double squares = 0;  // of the deviations from it
  double count = 0;

  double deviation() const { return count < 2 ? 0 : std::sqrt(squares / (count - 1)); }
};

// Of the values, each capped at `most`.
Moments moments_of(const Logs& logs, double most = HUGE_VAL) {
  Moments moments{.count = static_cast<double>(logs.size())};
  for (const double value : logs) moments.mean += std::min(value, most);
  moments.mean /= moments.count;
  for (const double value : logs)
    moments.squares += std::pow(std::min(value, most) - moments.mean, 2);
  return moments;
}

double root_mean_square(double a, double b) { return std::hypot(a, b) / std::numbers::sqrt2; }

struct TwoSamples {
  explicit TwoSamples(const Medians& medians)
      : before(sorted_logs(medians.before)),
        after(sorted_logs(medians.after)),
        degrees_of_freedom(static_cast<double>(before.size() + after.size() - 2)),
        basis(degrees_of_freedom >= 2 ? Basis::repeats : Basis::floor) {
    const Floor least = floor_for(medians.kind, basis, medians.per_call);
    const Moments was = moments_of(before), is = moments_of(after);
    change = is.mean - was.mean;
    spread = pooled(was, is);
    floor = std::hypot(least.share,
                       least.fixed_ns * root_mean_square(std::exp(-was.mean), std::exp(-is.mean)));
  }

  // The standard deviation of the two-sample t test (Student, 1908).
  double pooled(Moments one, Moments other) const {
    return std::sqrt((one.squares + other.squares) / std::max(degrees_of_freedom, 1.0));
  }
  // The standard error of the change, for a spread of 1.
  double error() const {
    return std::sqrt(1 / static_cast<double>(before.size()) +
                     1 / static_cast<double>(after.size()));
  }
  double excess() const { return std::sqrt(std::max(0.0, spread * spread - floor * floor)); }

  Logs before, after;
  double degrees_of_freedom;
  Basis basis;
  double change = 0, spread = 0, floor = 0;
};

// What other cases suggest about this one's standard deviation.
struct Prior {
  double excess = 0;  // over the floor
  double degrees_of_freedom = 0;
};

// A few repeats say little about one case's spread. So it borrows from the 6 to 12 cases nearest in
// duration, as in the moderated t statistic (Smyth, 2004): their median excess over the floor, and
// up to 6 degrees of freedom. That number is our own rule. Spread falls with duration, so near
// either end of the order the window narrows, to stay centred on the case.
void lend_priors(const std::vector<TwoSamples>& samples, std::vector<std::size_t> repeated,
                 std::vector<Prior>& priors) {
  constexpr std::size_t most_degrees = 6, most_neighbours = 12;
  std::ranges::stable_sort(repeated, {}, [&](std::size_t i) { return samples[i].before.front(); });
  const std::size_t last = repeated.size() - 1;
  for (std::size_t rank = 0; rank <= last; ++rank) {
    const std::size_t centred = 2 * std::min(rank, last - rank);
    const std::size_t neighbours =
        std::min(std::clamp(centred, most_degrees, most_neighbours), last);
    const std::size_t first = std::min(rank - std::min(rank, neighbours / 2), last - neighbours);
    std::vector<double> excesses;
    for (std::size_t other = first; other <= first + neighbours; ++other) {
      if (other != rank) excesses.push_back(samples[repeated[other]].excess());
    }
    priors[repeated[rank]] = {median(excesses),
                              static_cast<double>(std::min(most_degrees, neighbours))};
  }
}

// The floor and the borrowed excess, in quadrature. Five repeats whose standard deviation is under
// 0.6%, and within 1.5 times the floor, are evidence enough: noisy neighbours then add nothing.
double expected_spread(const TwoSamples& samples, const Logs& quick, Prior prior) {
  const bool steady = quick.size() >= 5 && samples.degrees_of_freedom >= 8 &&
                      moments_of(quick).deviation() <= std::min(1.5 * samples.floor, 0.006);
  return std::hypot(samples.floor, steady ? 0 : prior.excess);
}

// The upper quantiles of Student's t, which are slow to compute and recur.
class Quantiles {
 public:
  double operator()(double degrees_of_freedom, double tail) {
    using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    double& known = known_[{degrees_of_freedom, tail}];
    if (known == 0) {
      known = quantile(complement(
          boost::math::students_t_distribution<double, Policy>(degrees_of_freedom), tail));
    }
    return known;
  }

 private:
  std::map<std::pair<double, double>, double> known_;
};

// A one-sided bound on how much longer `slow` takes than `quick`.
struct LowerBound {
  // The margin is the widest of three:
  // - the usual one, with the degrees of freedom that other cases have lent;
  // - one with only this case's own, which takes over if it is three times as noisy as expected;
  // - one from the quick side alone, since winsorizing may have removed the slow side's spread.
  double at(Moments quick, Moments slow) const {
    constexpr double unlike = 3;
    const double spread =
        std::max(samples.pooled(quick, slow), quick.count < 3 ? 0 : quick.deviation());
    const double margin =
        std::max({moderated_t * std::max(spread, least_spread),
                  own_t * (spread - unlike * least_spread), quick_t * quick.deviation()});
    return slow.mean - quick.mean - margin * samples.error();
  }

  // One very slow repeat widens the spread, and yet is no evidence against a slowdown. So the slow
  // side is winsorized (capped), at whatever value best shows a change of `matters`. Gives the
  // bound from the capped times, or nothing if no cap shows the change.
  std::optional<double> showing(const Logs& quick, const Logs& slow, double matters) const {
    constexpr int bits = 24;
    const Moments base = moments_of(quick);
    const auto shortfall = [&](double above_least) {
      const Moments cut = moments_of(slow, slow.front() + above_least);
      return -std::min(at(base, cut), cut.mean - base.mean - matters);
    };
    if (shortfall(HUGE_VAL) < 0) return at(base, moments_of(slow));
    if (quick.size() == 1) return std::nullopt;  // a cap would leave no spread at all
    const auto [best, lack] =
        boost::math::tools::brent_find_minima(shortfall, 0.0, slow.back() - slow.front(), bits);
    if (lack >= 0) return std::nullopt;
    return at(base, moments_of(slow, slow.front() + best));
  }

  const TwoSamples& samples;
  double least_spread, moderated_t, own_t, quick_t;
};

// Whether every slow repeat takes `ratio` times as long as every quick one. With four repeats a
// side, the slowest of the quick ones is ignored, since it may have been interrupted.
bool stand_apart(const Logs& quick, const Logs& slow, double ratio) {
  constexpr double rounding = 1e-12;
  const std::size_t strays = std::min(quick.size(), slow.size()) >= 4 ? 1 : 0;
  return slow.front() - quick[quick.size() - 1 - strays] >= std::log(ratio) - rounding;
}

Ratio estimate_ratio(const Medians& medians, const TwoSamples& samples, Prior prior, double tail,
                     double threshold, Quantiles& student) {
  // A floor that stands alone is taken as a known deviation: infinite degrees of freedom, at which
  // Student's t is the normal distribution.
  const double degrees = samples.basis == Basis::floor
                             ? HUGE_VAL
                             : samples.degrees_of_freedom + prior.degrees_of_freedom;
  const auto bound = [&](const Logs& quick, double quick_error, double slow_error) {
    // A cap also lowers the slow side's mean, so a fraction of Student's t will do. This one was
    // found by simulation, to keep a lone case's false alarms within 1 - joint_confidence.
    const auto count = static_cast<double>(quick.size());
    const double quick_t = samples.basis == Basis::floor || count < 2
                               ? 0
                               : std::max(0.65, (count - 1) / (count + 0.3)) *
                                     student(count - 1 + prior.degrees_of_freedom, tail);
    return LowerBound{
        samples,
        std::max(expected_spread(samples, quick, prior), root_mean_square(quick_error, slow_error)),
        student(degrees, tail),
        samples.basis == Basis::repeats ? student(samples.degrees_of_freedom, tail) : 0, quick_t};
  };
  const LowerBound rise =
      bound(samples.before, medians.before.error_above, medians.after.error_below);
  const LowerBound fall =
      bound(samples.after, medians.after.error_above, medians.before.error_below);
  const Logs &before = samples.before, &after = samples.after;
  double low = rise.at(moments_of(before), moments_of(after));
  double high = -fall.at(moments_of(after), moments_of(before));

  const double plain = medians.per_call ? plain_call_ratio : plain_ratio;
  const double matters = std::log1p(threshold);
  const double typical = quantile_of_sorted(after, 0.5) - quantile_of_sorted(before, 0.5);
  Shift shift = Shift::inconclusive;
  if (std::min(samples.change, typical) > matters) {
    const std::optional<double> shown = rise.showing(before, after, matters);
    low = shown.value_or(low);
    if (shown || stand_apart(before, after, plain)) shift = Shift::slower;
  } else if (std::max(samples.change, typical) < -matters) {
    const std::optional<double> shown = fall.showing(after, before, matters);
    high = -shown.value_or(-high);
    if (shown || stand_apart(after, before, plain)) shift = Shift::faster;
  } else {
    // Two one-sided tests of equivalence (Schuirmann, 1987).
    const double spread = std::max({samples.spread, rise.least_spread, fall.least_spread});
    const double reach = student(degrees, 0.05) * spread * samples.error();
    if (std::fabs(samples.change) + reach <= matters) shift = Shift::same;
  }
  return {std::exp(samples.change), std::exp(low), std::exp(high), samples.basis, shift};
}

}  // namespace

// With repeats, the floor is the spread on a quiet machine: it only guards against medians that
// agree by luck. Without them it is the whole estimate, so it is that of a noisier machine.
Floor floor_for(DeviceKind kind, Basis basis, bool per_call) {
  if (per_call) return basis == Basis::repeats ? Floor{500, 0.08} : Floor{1000, 0.2};
  if (kind == DeviceKind::cpu) return basis == Basis::repeats ? Floor{20, 0.01} : Floor{100, 0.05};
  return basis == Basis::repeats ? Floor{70, 0.001} : Floor{100, 0.004};
}

std::vector<Ratio> estimate_ratios(const std::vector<Medians>& cases, double threshold) {
  const std::vector<TwoSamples> samples(cases.begin(), cases.end());
  std::map<DeviceKind, std::vector<std::size_t>> repeated;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (samples[i].basis == Basis::repeats) repeated[cases[i].kind].push_back(i);
  }
  std::vector<Prior> priors(cases.size());
  for (const auto& [kind, indices] : repeated) lend_priors(samples, indices, priors);

  // Two-sided, with the Bonferroni correction for the number of cases.
  const double tail =
      (1 - joint_confidence) / 2 / static_cast<double>(std::max<std::size_t>(cases.size(), 1));
  Quantiles student;
  std::vector<Ratio> ratios;
  ratios.reserve(cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    ratios.push_back(estimate_ratio(cases[i], samples[i], priors[i], tail, threshold, student));
  }
  return ratios;
}

}  // namespace gpuhost::analysis
