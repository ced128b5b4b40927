#include "analysis/fleet/read_together.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>

#include "analysis/fleet/merge_coverage.hpp"
#include "analysis/fleet/merge_differences.hpp"

namespace gpuhost::analysis {
namespace {

template <class T>
void move_to_end(std::vector<T> from, std::vector<T>& to) {
  if (to.empty()) return to.swap(from);
  std::ranges::move(from, std::back_inserter(to));
}

}  // namespace

Results read_together(const std::vector<std::string>& paths, results::Samples samples) {
  Results all{.complete = true};
  std::set<std::filesystem::path> files;
  Coverage coverage;
  Differences differences;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    std::error_code unnamed;  // as a pipe is
    const std::filesystem::path file = std::filesystem::canonical(paths[i], unnamed);
    if (!unnamed && !files.insert(file).second) continue;
    Results one = results::read_results(paths[i], samples);
    coverage.add(paths[i], one);
    if (paths.size() > 1) differences.add(paths[i], one);
    for (CaseRecord& record : one.cases) record.run += all.runs.size();
    all.complete = all.complete && one.complete;
    all.merged_with_gaps = all.merged_with_gaps || one.merged_with_gaps;
    move_to_end(std::move(one.runs), all.runs);
    move_to_end(std::move(one.cases), all.cases);
    move_to_end(std::move(one.winners), all.winners);
    move_to_end(std::move(one.warnings), all.warnings);
  }
  const auto other_shard = [&](const RunRecord& run) { return run.shard != all.runs[0].shard; };
  if (files.size() > 1 || all.merged_with_gaps || std::ranges::any_of(all.runs, other_shard)) {
    std::vector<std::string> gaps = coverage.gaps();
    all.complete = all.complete && gaps.empty();
    move_to_end(std::move(gaps), all.warnings);
  }
  move_to_end(differences.describe(), all.warnings);
  return all;
}

}  // namespace gpuhost::analysis
