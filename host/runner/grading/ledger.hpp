// What a grading must remember of its cases: the models' times, and what a resumed file has done.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "runner/grading/submission.hpp"

namespace gpuhost::runner {

// A problem's own model, by one method on one card.
struct Baseline {
  int repeats = 0;
  std::vector<double> scored_ns;
  std::vector<FileRecord> sources;
  std::optional<Outcome> fault;  // if the problem itself has failed, as it would for every solution
};

class Ledger {
 public:
  // Of a model, by its id. A run that is resumed on another card must time it there.
  Baseline& baseline(const std::string& id, const RunRecord& run, const std::string& device);
  void add_baseline(const CaseRecord& record, const RunRecord& run);

  void add_earlier(const CaseRecord& record, const RunRecord& run);
  std::int64_t earlier_cases() const { return earlier_cases_; }
  // A sentence for each module or data file that an earlier case read, and that has changed.
  const std::vector<std::string>& changed_sources() const { return changed_sources_; }

  bool is_done(const std::string& id, const std::string& device, int repeat) const;
  // Whether an earlier case of this id was of a file with other contents.
  bool was_of_another(const std::string& id, const FileRecord& file) const;

 private:
  std::map<std::string, Baseline> baselines_;
  // Hashes alone are kept, so that a large file takes little memory.
  std::unordered_set<std::uint64_t> done_;  // each earlier id, with its device and repeat
  std::unordered_map<std::uint64_t, std::uint64_t> earlier_files_;  // the graded file, by id
  std::int64_t earlier_cases_ = 0;
  std::vector<std::string> changed_sources_;
};

}  // namespace gpuhost::runner
