#include "analysis/compare/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/compare/differences.hpp"
#include "analysis/compare/pairing.hpp"
#include "core/statistics.hpp"

namespace gpuhost::analysis {
namespace {

// A case that failed now and then, and still does as its scenario allows, has not broken.
Verdict verdict_of_statuses(const Pair& pair) {
  if (!pair.after) return Verdict::missing;
  if (!pair.before) return Verdict::added;
  if (pair.after->is_ok()) return pair.before->is_ok() ? Verdict::untimed : Verdict::fixed;
  const bool excused =
      failed(*pair.before->record) && failed(*pair.after->record) && pair.after->as_expected;
  return std::ranges::any_of(pair.before->repeats, was_ok) && !excused ? Verdict::broken
                                                                       : Verdict::untimed;
}

Verdict verdict_of(Shift shift) {
  if (shift == Shift::slower) return Verdict::slower;
  if (shift == Shift::faster) return Verdict::faster;
  return shift == Shift::same ? Verdict::same : Verdict::inconclusive;
}

// Whether the two are one measurement, as when a file is compared with a copy of itself.
bool is_one_measurement(const Results& before, const Results& after, const Pair& pair) {
  return std::ranges::equal(
      pair.before->repeats, pair.after->repeats, [&](const CaseRecord* a, const CaseRecord* b) {
        const RunRecord &one = before.runs[a->run], &other = after.runs[b->run];
        return a->time && b->time && a->time->median_ns == b->time->median_ns &&
               a->time->ci95_ns == b->time->ci95_ns &&
               a->time->first_wall_ns == b->time->first_wall_ns && one.started == other.started &&
               one.host == other.host && one.command == other.command;
      });
}

// The median of the new repeats must pass the greatest of the old, by the threshold and by 1 MiB.
// Allocators round, so a smaller change means nothing.
bool holds_more_memory(const CaseSummary& before, const CaseSummary& after, double threshold) {
  constexpr double least_bytes = 1 << 20;
  std::vector<double> peaks;
  for (const CaseRecord* record : after.repeats) {
    if (record->peak_bytes) peaks.push_back(static_cast<double>(*record->peak_bytes));
  }
  if (!before.peak_bytes) return false;
  const auto was = static_cast<double>(*before.peak_bytes), is = median(std::move(peaks));
  return is > was * (1 + threshold) && is - was >= least_bytes;
}

// Judges the memory and the time per call of each case that has a time in both files. The times per
// call are a second family of intervals, with a Bonferroni correction of their own.
void judge_callers_costs(Comparison& comparison) {
  std::vector<Medians> calls;
  std::vector<ComparedCase*> owners;
  for (ComparedCase& compared : comparison.cases) {
    if (!compared.ratio) continue;
    const CaseSummary &before = *compared.before, &after = *compared.after;
    compared.holds_more_memory = holds_more_memory(before, after, comparison.thresholds.memory);
    if (compared.holds_more_memory)
      compared.verdict = std::min(compared.verdict, Verdict::more_memory);
    if (before.calls_ns.empty() || after.calls_ns.empty()) continue;
    calls.push_back({.before = {before.calls_ns}, .after = {after.calls_ns}, .per_call = true});
    owners.push_back(&compared);
  }
  const std::vector<Ratio> ratios = estimate_ratios(calls, comparison.thresholds.call);
  for (std::size_t i = 0; i < ratios.size(); ++i) {
    owners[i]->call_ratio = ratios[i];
    if (ratios[i].shift == Shift::slower)
      owners[i]->verdict = std::min(owners[i]->verdict, Verdict::slower_calls);
  }
}

void sort_by_importance(Comparison& comparison) {
  std::multimap<std::pair<Verdict, double>, ComparedCase> sorted;  // equals stay in their order
  for (ComparedCase& compared : comparison.cases) {
    const Verdict verdict = compared.verdict;
    const bool moved = verdict == Verdict::slower || verdict == Verdict::faster ||
                       comparison.may_be_slower(compared);
    const double size = moved ? std::fabs(std::log(compared.ratio->estimate)) : 0;
    sorted.emplace(std::pair(verdict, -size), std::move(compared));
  }
  comparison.cases.clear();
  for (auto& [order, compared] : sorted) comparison.cases.push_back(std::move(compared));
}

}  // namespace

// The standard error of a median is the largest of:
// - the reach of its 95% interval on that side, over 1.96;
// - rounding to the timer's tick, which is uniform and so has a standard deviation of
//   tick / sqrt(12) (JCGM 100:2008, F.2.2.1);
// - 12% of the time that the device idles between the launch's operations. On an H100 those gaps
//   are steady within a process, but differ by a tenth between processes, with or without gpuhost.
Repeats timed_repeats(const Records& records) {
  constexpr double z_95 = 1.96, spread_of_gaps = 0.12;
  Repeats repeats;
  std::vector<double> below, above;
  for (const CaseRecord* record : records) {
    if (!has_time(*record)) continue;
    const Timing& time = *record->time;
    static const Activity none;
    const Activity& activity = record->activity ? *record->activity : none;
    const double gaps_ns = std::min(activity.span_ns, time.median_ns) - activity.busy_ns;
    const auto error = [&](double reach_ns) {
      const double within = std::max(0.0, std::min(reach_ns, time.ci95_ns[1] - time.ci95_ns[0]));
      return std::max({std::log1p(within / time.median_ns) / z_95,
                       time.tick_ns / std::sqrt(12.0) / time.median_ns,
                       spread_of_gaps * gaps_ns / time.median_ns});
    };
    repeats.medians_ns.push_back(time.median_ns);
    below.push_back(error(time.ci95_ns[0] > 0 ? time.median_ns - time.ci95_ns[0] : 0));
    above.push_back(error(time.ci95_ns[1] - time.median_ns));
  }
  repeats.error_below = median(std::move(below));
  repeats.error_above = median(std::move(above));
  return repeats;
}

std::size_t Comparison::count(Verdict verdict) const {
  return static_cast<std::size_t>(std::ranges::count(cases, verdict, &ComparedCase::verdict));
}

std::size_t Comparison::regressions() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(cases, is_regression, &ComparedCase::verdict));
}

std::size_t Comparison::timed() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(cases, [](const ComparedCase& one) { return one.ratio.has_value(); }));
}

bool Comparison::calls_may_be_slower(const ComparedCase& compared) const {
  return compared.call_ratio && compared.call_ratio->estimate > 1 + thresholds.call;
}

bool Comparison::may_be_slower(const ComparedCase& compared) const {
  return !is_regression(compared.verdict) && compared.ratio &&
         (compared.ratio->estimate > 1 + thresholds.time || calls_may_be_slower(compared));
}

Comparison compare(const Results& before, const Results& after, Thresholds thresholds) {
  const std::vector<Pair> pairs = pair_cases(before, after);
  Comparison comparison{.thresholds = thresholds, .warnings = before.warnings};
  std::ranges::copy(after.warnings, std::back_inserter(comparison.warnings));
  std::ranges::move(differences(before, after, pairs), std::back_inserter(comparison.warnings));

  std::vector<Medians> timed;
  std::vector<std::size_t> places;
  for (const Pair& pair : pairs) {
    ComparedCase compared{pair};
    compared.verdict = verdict_of_statuses(compared);
    if (pair.before && pair.after && pair.after->is_timed()) {
      Medians medians{timed_repeats(pair.before->repeats), timed_repeats(pair.after->repeats),
                      pair.after->record->device == "cpu" ? DeviceKind::cpu : DeviceKind::cuda};
      if (!medians.before.medians_ns.empty()) {
        timed.push_back(std::move(medians));
        places.push_back(comparison.cases.size());
      }
    }
    comparison.cases.push_back(std::move(compared));
  }

  const std::vector<Ratio> ratios = estimate_ratios(timed, thresholds.time);
  std::size_t copies = 0;
  for (std::size_t i = 0; i < ratios.size(); ++i) {
    ComparedCase& compared = comparison.cases[places[i]];
    const bool is_copy = is_one_measurement(before, after, pairs[places[i]]);
    compared.ratio = ratios[i];
    const Verdict verdict = is_copy ? Verdict::same : verdict_of(ratios[i].shift);
    if (compared.verdict != Verdict::fixed || verdict == Verdict::slower)
      compared.verdict = verdict;
    if (is_copy) ++copies;
  }
  judge_callers_costs(comparison);
  for (ComparedCase& compared : comparison.cases) {
    if (!is_regression(compared.verdict) && !compared.after->as_expected)
      compared.verdict = Verdict::unexpected;
  }
  if (ratios.empty()) {
    comparison.warnings.emplace_back("no case has a time in both files");
  } else if (copies == ratios.size()) {
    comparison.warnings.emplace_back("the two files hold the very same measurements");
  }
  sort_by_importance(comparison);
  return comparison;
}

}  // namespace gpuhost::analysis
