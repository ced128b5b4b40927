// Two results files, case by case: what became slower, faster or broken.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/compare/pairing.hpp"
#include "analysis/compare/ratio.hpp"

namespace gpuhost::analysis {

// In order of importance. The first four are regressions.
enum class Verdict {
  broken,
  missing,
  slower,
  unexpected,
  faster,
  fixed,
  added,
  inconclusive,
  same,
  untimed
};
constexpr auto enum_names(Verdict) {
  return std::to_array<std::string_view>({"broken", "missing", "slower", "unexpected", "faster",
                                          "fixed", "added", "inconclusive", "same", "untimed"});
}

inline bool is_regression(Verdict verdict) { return verdict <= Verdict::unexpected; }

struct ComparedCase : Pair {
  Verdict verdict = Verdict::untimed;
  std::optional<Ratio> ratio;  // if both have a timed repeat, and no new one failed
};

// It points into the Results that were compared.
struct Comparison {
  double threshold = 0;
  std::vector<ComparedCase> cases;  // by verdict; the largest changes first, and else in file order
  std::vector<std::string> warnings;

  std::size_t count(Verdict verdict) const;
  std::size_t regressions() const;
  std::size_t timed() const;  // in both files
  // Whether its estimate is past the threshold, though it is no regression.
  bool may_be_slower(const ComparedCase& compared) const;
};

// Of those that are ok and timed.
Repeats timed_repeats(const Records& records);

// `threshold` is the least change that matters: 0.02 for 2%.
Comparison compare(const Results& before, const Results& after, double threshold);

}  // namespace gpuhost::analysis
