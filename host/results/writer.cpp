#include "results/writer.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "core/strings.hpp"

namespace gpuhost::results {
namespace {

OpenFile open_locked(const std::string& path, int flags) {
  OpenFile file(path, O_CREAT | O_APPEND | flags);
  if (!file.is_regular() || file.try_lock()) return file;
  throw InputError(fmt::format("another gpuhost is writing {}; wait for it, or name another file",
                               printable(path)));
}

bool is_other_than_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored);
}

}  // namespace

OpenFile claim_results_file(const std::string& path, bool may_exist) {
  make_folders_above(path);
  try {
    return open_locked(path, O_WRONLY | (may_exist || is_other_than_file(path) ? 0 : O_EXCL));
  } catch (const FileError& error) {
    if (error.number != EEXIST) throw;
    throw InputError(fmt::format(
        "{} already exists; give --force to replace it, or --resume to continue its run",
        printable(path)));
  }
}

ResultsWriter ResultsWriter::create(const std::string& path, bool overwrite) {
  if (path == "-") return ResultsWriter(OpenFile::for_writing(path));
  OpenFile file = claim_results_file(path, overwrite);
  if (overwrite && file.is_regular()) file.truncate(0);
  return ResultsWriter(std::move(file));
}

ResultsWriter ResultsWriter::resume(const std::string& path, const LineHandler& on_line) {
  if (is_other_than_file(path)) {
    throw InputError(fmt::format("cannot resume {}: it is not a regular file", printable(path)));
  }
  make_folders_above(path);
  ResultsWriter writer(open_locked(path, O_RDWR));
  Contents contents = read_contents(writer.file_, Samples::drop, on_line);
  writer.cut_at_ = contents.kept_bytes;
  writer.in_mid_line_ = !contents.kept_line_break;
  if (!contents.results.runs.empty()) writer.run_ = contents.results.runs.back();
  writer.earlier_ = std::move(contents.results);
  return writer;
}

void ResultsWriter::write(std::string_view line) {
  if (cut_at_) file_.truncate(*std::exchange(cut_at_, std::nullopt));
  file_.write(fmt::format("{}{}\n", std::exchange(in_mid_line_, false) ? "\n" : "", line));
}

void ResultsWriter::write_run(const RunRecord& run) {
  write(run_line(run, !run_));
  run_ = run;
}

void ResultsWriter::write_case(const CaseRecord& record) { write(case_line(record, run_.value())); }

void ResultsWriter::write_best(const BestRecord& best) { write(best_line(best)); }

void ResultsWriter::finish() {
  write(end_line);
  file_.close();
}

}  // namespace gpuhost::results
