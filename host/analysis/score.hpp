// How well graded solutions did, in KernelBench's terms.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "results/record.hpp"

namespace gpuhost::analysis {

// The time that a speed-up goes by. Work that is moved to the host is no gain.
inline double scored_ns(double median_ns, double call_ns) { return std::max(median_ns, call_ns); }

// The values of p for which fast_p is given.
inline constexpr std::array<double, 2> fast_thresholds{1, 2};

struct Score {
  // The share of the problems that were solved more than p times as fast as by their models.
  struct Fast {
    double p = 0;
    double best = 0;     // by any of their solutions
    double typical = 0;  // by one that is picked at random
  };

  std::size_t solutions = 0, correct = 0, problems = 0;
  std::size_t ungraded = 0;  // through no fault of theirs; they count nowhere else
  std::map<std::string, std::size_t> failures;  // by stage
  std::vector<Fast> fast;
};

// It keeps a few numbers for each problem, and no record.
class Scorer {
 public:
  // `repeats` is that of the record's run. All but the cases of solutions are ignored.
  void add(const CaseRecord& record, int repeats);
  Score score() const;

 private:
  // One solution's repeats so far. A failure in any is its verdict.
  struct Verdict {
    std::string problem, stage;
    std::vector<double> speed_ups;  // of those that are correct
    int repeats = 0;
  };
  struct Problem {
    std::size_t solutions = 0;
    std::array<std::size_t, fast_thresholds.size()> fast{};
  };

  void count(const Verdict& verdict);

  Score counts_;
  std::map<std::string, Problem> problems_;
  std::map<std::string, Verdict> unfinished_;
};

Score score_of(const Results& results);

}  // namespace gpuhost::analysis
