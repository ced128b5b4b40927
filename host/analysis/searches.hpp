// What a tuning's records say. The runner, merges and reports all take their winners from here, so
// they agree.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/case_summary.hpp"

namespace gpuhost::analysis {

// The fresh processes in which a finalist is measured.
inline constexpr int final_repeats = 3;

// Whether it has a time that a search may go by: one with no gain from inputs seen before.
bool has_fair_time(const CaseRecord& record);

// Whether a record of the finals puts its configuration out of them.
bool disqualifies(const CaseRecord& record);

struct Finalist {
  Records repeats;
  const CaseRecord* record = nullptr;  // one with no fair time, if there is one; or else the first
  std::vector<double> medians_ns;      // none unless every repeat was made, and has a fair time
  double median_ns = 0;
  bool tied = false;                 // it cannot be told from the winner
  const CaseRecord* load = nullptr;  // its sustained one, if that was tried

  // Nothing if the card stayed below its power cap.
  std::optional<double> sustained_ns() const;
  bool qualified() const { return !medians_ns.empty(); }
  bool disqualified() const { return disqualifies(*record); }
};

// One variant at one point, on one device. It points into the records that it was made from.
struct SearchSummary {
  std::string id;                   // that of its case in a run
  Records trials;                   // in the order made
  std::vector<Finalist> finalists;  // those that qualified come first, by time

  const CaseRecord& first() const { return trials.empty() ? *finalists[0].record : *trials[0]; }
  const Finalist* winner() const;
  // The finalist that has the first value of each tunable, if it qualified.
  const Finalist* default_finalist() const;
  bool skipped() const;
  // The winner's place among the trials, from 1; or 0.
  std::size_t winning_trial() const;
};

// `candidates` are those of one search, and there is at least one.
SearchSummary summarize_search(const Records& candidates);
// The shards of one search are joined.
std::vector<SearchSummary> summarize_searches(const Results& results);

// Whether they show that their searches came to an end: each was skipped, or has a winner and no
// finalist with repeats to come.
bool searches_have_ended(const Records& candidates);

std::optional<BestRecord> best_of(const SearchSummary& search, const DeviceRecord* device);
// Nothing if the results do not say.
std::optional<OpenEnum<SearchEnd>> ending_of(const Results& results, const SearchSummary& search);
// By the candidates; or as it is stored, for a search whose candidates were taken out of the file.
std::vector<BestRecord> winners_of(const Results& results);

// Makes a tuning read as a run of its winners: each search's candidates move to
// Results::candidates, and one case takes their place. A case that has autotune lists is
// there already, with their winners.
void fold_searches(Results& results);
// Names a case that failed with the winners of its lists, though each passed in its own search.
std::optional<std::string> why_winners_fail(const Results& folded);

}  // namespace gpuhost::analysis
