// Two results files, case by case: what became slower, faster or broken.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/compare/pairing.hpp"
#include "analysis/compare/ratio.hpp"

namespace gpuhost::analysis {

// In order of importance. The first six are regressions.
enum class Verdict {
  broken,        // it was ok in some repeat, and now fails in one or is skipped in all
  missing,       // it is only in the old file
  slower,        // see Shift
  slower_calls,  // the same for the time per call
  more_memory,
  unexpected,  // it fails, or misses a bound, against its scenario
  faster,
  fixed,  // it has become ok in every repeat
  added,  // it is only in the new file
  inconclusive,
  same,
  untimed  // it is ok in neither file, or has no time in one
};
constexpr auto enum_names(Verdict) {
  return std::to_array<std::string_view>({"broken", "missing", "slower", "slower_calls",
                                          "more_memory", "unexpected", "faster", "fixed", "added",
                                          "inconclusive", "same", "untimed"});
}

inline bool is_regression(Verdict verdict) { return verdict <= Verdict::unexpected; }

struct ComparedCase : Pair {
  Verdict verdict = Verdict::untimed;
  std::optional<Ratio> ratio;       // if both have a timed repeat, and no new one failed
  std::optional<Ratio> call_ratio;  // if both also have a time for each call
  bool holds_more_memory = false;
};

// The least changes that matter: 0.02 for 2%. That for the time per call is wide because a host's
// speed drifts by up to a third between runs.
struct Thresholds {
  double time = 0.02, call = 0.5, memory = 0.05;
};

// It points into the Results that were compared.
struct Comparison {
  Thresholds thresholds;
  std::vector<ComparedCase> cases;  // by verdict; the largest changes first, and else in file order
  std::vector<std::string> warnings;

  std::size_t count(Verdict verdict) const;
  std::size_t regressions() const;
  std::size_t timed() const;  // in both files
  // Whether the estimate of its time per call is past that threshold, settled or not.
  bool calls_may_be_slower(const ComparedCase& compared) const;
  // Whether either estimate is past its threshold, though it is no regression.
  bool may_be_slower(const ComparedCase& compared) const;
};

// The medians, and their standard errors, of those records that have a time.
Repeats timed_repeats(const Records& records);

Comparison compare(const Results& before, const Results& after, Thresholds thresholds);

}  // namespace gpuhost::analysis
