#include "analysis/fleet/merge.hpp"

#include <fmt/core.h>

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "analysis/fleet/merge_coverage.hpp"
#include "analysis/fleet/merge_differences.hpp"
#include "analysis/identity.hpp"
#include "analysis/searches.hpp"
#include "core/strings.hpp"
#include "core/unicode.hpp"
#include "results/reader.hpp"
#include "results/writer.hpp"

namespace gpuhost::analysis {
namespace {

namespace fs = std::filesystem;

// Lines are copied as text, so that the fields and kinds of a later gpuhost are kept.
class Merger {
 public:
  explicit Merger(OpenFile output) : output_(std::move(output)) {}

  void add_file(const std::string& path) {
    files_.push_back(path);
    duplicates_ = {};
    const Results results = results::read_results(
        path, results::Samples::drop,
        [this](const results::Line& line, std::string_view text) { add_line(line, text); });
    end_run();
    summary_.complete &= results.complete;
    warn_all(results.warnings);
    coverage_.add(path, results);
    differences_.add(path, results);
    if (duplicates_.count > 0) warn_of_duplicates();
  }

  MergeSummary finish() {
    const std::vector<std::string> gaps = coverage_.gaps();
    summary_.complete &= gaps.empty();
    candidates_.complete = summary_.complete;
    for (const BestRecord& best : winners_of(candidates_)) write(results::best_line(best));
    write(gaps.empty() ? results::end_line : results::end_line_with_gaps);
    output_.close();
    warn_all(gaps);
    warn_all(differences_.describe());
    summary_.cases = kept_.size();
    summary_.hosts = hosts_.size();
    return summary_;
  }

 private:
  struct Kept {
    std::size_t file = 0;
    Status status = Status::ok;
  };

  struct Duplicates {
    std::size_t count = 0;
    std::size_t disagreeing = 0;
    std::string example;
  };

  void add_line(const results::Line& line, std::string_view text) {
    if (const auto* run = std::get_if<RunRecord>(&line)) {
      end_run();
      run_ = *run;
      candidates_.runs.push_back(*run);
      unwritten_run_ = text;
      run_has_cases_ = false;
      hosts_.insert(run->host);
    } else if (const auto* record = std::get_if<CaseRecord>(&line)) {
      run_has_cases_ = true;
      if (!is_new(*record)) return;
      copy(text);
      if (record->candidate && run_.search && run_.search->exhaustive && run_.shard.count > 1)
        add_candidate(*record);
    } else if (!std::holds_alternative<results::EndLine>(line)) {
      const auto* best = std::get_if<BestRecord>(&line);
      if (best != nullptr && split_searches_.contains(best->id)) return;
      if (other_lines_.insert(fmt::format("{}\n{}\n{}", run_.host, run_.started, text)).second)
        copy(text);
    }
  }

  void add_candidate(CaseRecord record) {
    split_searches_.insert(untuned_id(record));
    record.run = candidates_.runs.size() - 1;
    candidates_.cases.push_back(std::move(record));
  }

  bool is_new(const CaseRecord& record) {
    // Shards that share a graded problem each time its model, for their own speed-ups.
    const int shard = record.grade && record.variant == model_variant ? run_.shard.index : 0;
    const auto [first, inserted] =
        kept_.try_emplace(fmt::format("{}\n{}\n{}\n{}", device_identity(run_, record.device),
                                      record.repeat, shard, record.id),
                          Kept{files_.size() - 1, record.status});
    if (inserted) return true;
    const bool disagrees = first->second.status != record.status;
    const bool first_to_disagree = disagrees && duplicates_.disagreeing++ == 0;
    if (duplicates_.count++ == 0 || first_to_disagree) {
      duplicates_.example = fmt::format("{}, kept from {}", record.id, files_[first->second.file]);
    }
    return false;
  }

  // A run is written with its first new line, so that a file given twice adds nothing.
  void copy(std::string_view text) {
    write_run();
    write(text);
  }

  void end_run() {
    if (!run_has_cases_) write_run();
  }

  void write_run() {
    if (unwritten_run_.empty()) return;
    write(results::copied_run_line(std::exchange(unwritten_run_, {}), runs_written_++ == 0));
  }

  void write(std::string_view line) { output_.write(mend_utf8(line) + '\n'); }

  void warn_of_duplicates() {
    const std::string disagreement =
        duplicates_.disagreeing == 0
            ? ""
            : fmt::format(", {} with a different status", duplicates_.disagreeing);
    summary_.warnings.push_back(fmt::format(
        "{}: left out {} (the same host, device, id and repeat){}, such as {}", files_.back(),
        counted(duplicates_.count, "duplicate case"), disagreement, duplicates_.example));
  }

  void warn_all(const std::vector<std::string>& warnings) {
    summary_.warnings.insert(summary_.warnings.end(), warnings.begin(), warnings.end());
  }

  OpenFile output_;
  MergeSummary summary_;
  Coverage coverage_;
  Differences differences_;
  std::vector<std::string> files_;
  std::set<std::string> hosts_;
  std::unordered_map<std::string, Kept> kept_;
  std::unordered_set<std::string> other_lines_;
  // Of the searches that span shards, whose winners are chosen again.
  Results candidates_;
  std::set<std::string> split_searches_;
  std::size_t runs_written_ = 0;

  // Of the file and the run being read.
  Duplicates duplicates_;
  RunRecord run_;
  std::string unwritten_run_;
  bool run_has_cases_ = false;
};

MergeSummary merge_into(const std::vector<std::string>& inputs, OpenFile output) {
  Merger merger(std::move(output));
  for (const std::string& input : inputs) merger.add_file(input);
  return merger.finish();
}

}  // namespace

MergeSummary merge_results(const std::vector<std::string>& inputs, const std::string& output,
                           bool overwrite) {
  std::error_code error;
  const bool exists = fs::exists(output, error);
  if (exists && !fs::is_regular_file(output, error))
    return merge_into(inputs, OpenFile::for_writing(output));
  for (const std::string& input : inputs) {
    if (!exists || !fs::equivalent(input == "-" ? "/dev/stdin" : input, output, error)) continue;
    throw InputError(fmt::format("{} is one of the files to merge; name another for the output",
                                 printable(output)));
  }
  if (exists && !overwrite) {
    throw InputError(printable(output) + " already exists; give --force to replace it");
  }

  make_folders_above(output);
  Replacement replacement(output);
  MergeSummary summary = merge_into(inputs, replacement.open_draft());
  // Refuses a file that has appeared meanwhile, or that a run is still writing.
  const OpenFile claim = results::claim_results_file(output, overwrite);
  replacement.commit();
  return summary;
}

}  // namespace gpuhost::analysis
