// Writes a results file.
#pragma once

#include <optional>
#include <string>

#include "core/open_file.hpp"
#include "results/reader.hpp"

namespace gpuhost::results {

// Opens a file to write results to, making the folders above it, and locks it against other
// writers. It changes nothing that the file holds. Refuses a regular file that exists, unless
// `may_exist`. Throws InputError, as does each member below.
OpenFile claim_results_file(const std::string& path, bool may_exist);

class ResultsWriter {
 public:
  // "-" is standard output.
  static ResultsWriter create(const std::string& path, bool overwrite);

  // Continues the file, or starts it if it is absent or has no whole line. The first write removes
  // a torn last line and the end line; until then the file is untouched. See read_contents() for
  // `on_line`.
  static ResultsWriter resume(const std::string& path, const LineHandler& on_line = {});

  // What resume() found once it held the lock, without samples. It has no runs if the file is new.
  const Results& earlier() const { return earlier_; }

  // The cases that follow belong to this run.
  void write_run(const RunRecord& run);
  void write_case(const CaseRecord& record);
  void write_best(const BestRecord& best);

  // Writes the end line and closes the file. Without it, the file reads as unfinished.
  void finish();

 private:
  explicit ResultsWriter(OpenFile file) : file_(std::move(file)) {}
  void write(std::string_view line);

  OpenFile file_;
  Results earlier_;
  std::optional<RunRecord> run_;
  std::optional<std::uint64_t> cut_at_;  // before the first write
  bool in_mid_line_ = false;
};

}  // namespace gpuhost::results
