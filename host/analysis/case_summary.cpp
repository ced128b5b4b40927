#include "analysis/case_summary.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/group_by.hpp"
#include "analysis/identity.hpp"
#include "core/statistics.hpp"

namespace gpuhost::analysis {
namespace {

CaseSummary fold_repeats(const Results& results, const Records& repeats) {
  const auto severity = [](const CaseRecord* record) {
    return std::tuple(failed(*record), !record->as_expected, was_ok(record));
  };
  CaseSummary summary{.repeats = repeats,
                      .record = std::ranges::max(repeats, {}, severity),
                      .device = device_identity(results, *repeats.front()),
                      .as_expected = std::ranges::all_of(repeats, &CaseRecord::as_expected)};
  if (!summary.is_ok()) return summary;

  Records timed;
  for (const CaseRecord* record : repeats) {
    if (!has_time(*record)) continue;
    timed.push_back(record);
    summary.medians_ns.push_back(record->time->median_ns);
    if (record->time->call_ns > 0) summary.calls_ns.push_back(record->time->call_ns);
    summary.peak_bytes = std::max(summary.peak_bytes, record->peak_bytes);
  }
  if (timed.empty()) return summary;
  std::ranges::sort(timed, {}, [](const CaseRecord* record) { return record->time->median_ns; });
  summary.record = timed[timed.size() / 2];
  summary.median_ns = median(summary.medians_ns);
  summary.call_ns = median(summary.calls_ns);
  return summary;
}

// A run that was resumed on another card has each repeat number once. Several devices that each ran
// the whole case would share them.
bool are_one_run(const Results& results, const Records& records) {
  std::set<int> numbers;
  return std::ranges::all_of(records, [&](const CaseRecord* record) {
    return numbers.insert(record->repeat).second &&
           model_identity(results, *record) == model_identity(results, *records.front());
  });
}

}  // namespace

std::vector<CaseSummary> summarize_case(const Results& results, const Records& records) {
  if (records.empty()) return {};
  if (are_one_run(results, records)) return {fold_repeats(results, records)};
  std::vector<CaseSummary> summaries;
  const auto device = [&](const CaseRecord& record) { return device_identity(results, record); };
  for (const Records& repeats : group_by(records, device)) {
    summaries.push_back(fold_repeats(results, repeats));
  }
  return summaries;
}

}  // namespace gpuhost::analysis
