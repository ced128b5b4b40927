#include "analysis/fleet/merge_coverage.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "analysis/searches.hpp"
#include "core/strings.hpp"

namespace gpuhost::analysis {
namespace {

struct Split {
  std::string file;              // any one of its own
  std::map<int, bool> finished;  // by shard, for those that were seen
};

// "1, 4-7": as sbatch --array takes them, but for the spaces.
std::string absent_ranges(const std::map<int, bool>& present, int count) {
  std::vector<std::string> ranges;
  int next = 0;
  const auto close_before = [&](int index) {
    if (index == next + 1) ranges.push_back(std::to_string(next));
    if (index > next + 1) ranges.push_back(fmt::format("{}-{}", next, index - 1));
  };
  for (const auto& [index, finished] : present) {
    close_before(index);
    next = index + 1;
  }
  if (next < count) close_before(count);
  return join(ranges, ", ");
}

// Of the runs from `first` to `last`. A merge with gaps does not say which of its parts had them.
bool tuning_ended(const Results& results, std::size_t first, std::size_t last) {
  if (!results.merged_with_gaps) return results.complete;
  Records candidates;
  for (const CaseRecord& record : results.cases) {
    if (record.candidate && record.run >= first && record.run <= last)
      candidates.push_back(&record);
  }
  return searches_have_ended(candidates);
}

}  // namespace

void Coverage::add(const std::string& file, const Results& results) {
  std::vector<std::int64_t> counts(results.runs.size());
  for (const CaseRecord& record : results.cases) ++counts[record.run];
  std::size_t first_run = 0;  // of the last attempt
  for (std::size_t i = 0; i < results.runs.size(); ++i) {
    const RunRecord& run = results.runs[i];
    // A requeued job may resume on any host, so only the counts tell it from another node's run.
    const bool resumes = i > 0 && attempts_.back().plan == run.plan &&
                         attempts_.back().shard == run.shard &&
                         (run.search || attempts_.back().found + counts[i] <= run.planned_cases);
    if (!resumes) {
      attempts_.push_back({file, run.host, run.plan, run.shard});
      first_run = i;
    }
    attempts_.back().planned = run.planned_cases;
    attempts_.back().found += counts[i];
    attempts_.back().cut_short = run.search && !tuning_ended(results, first_run, i);
  }
}

std::vector<std::string> Coverage::gaps() const {
  std::map<std::pair<std::string, int>, Split> splits;  // by plan and number of shards
  for (const Attempt& attempt : attempts_) {
    Split& split = splits[{attempt.plan, attempt.shard.count}];
    if (split.file.empty()) split.file = attempt.file;
    split.finished[attempt.shard.index] |= attempt.finished();
  }

  std::vector<std::string> gaps;
  for (const auto& [key, split] : splits) {
    const int count = key.second;
    const int missing = count - static_cast<int>(split.finished.size());
    if (missing == 0) continue;
    gaps.push_back(fmt::format("missing shard{} {} of {} (numbered from 0), to go with {}",
                               missing == 1 ? "" : "s", absent_ranges(split.finished, count), count,
                               split.file));
  }
  for (const Attempt& attempt : attempts_) {
    const auto [index, count] = attempt.shard;
    // A shard that was run again in full is not lacking. Each node's run of the whole counts alone.
    const bool redone = count > 1 && splits.at({attempt.plan, count}).finished.at(index);
    if (attempt.finished() || redone) continue;
    gaps.push_back(fmt::format(
        "{}: {} is incomplete, with {}{} cases; run it again with --resume", attempt.file,
        count > 1 ? fmt::format("shard {}/{}", index, count) : "the run on " + attempt.host,
        attempt.found, attempt.cut_short ? "" : fmt::format(" of its {}", attempt.planned)));
  }
  return gaps;
}

}  // namespace gpuhost::analysis
