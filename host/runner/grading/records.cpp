#include "runner/grading/records.hpp"

#include "analysis/findings/findings.hpp"
#include "core/open_file.hpp"
#include "runner/run_file.hpp"

namespace gpuhost::runner {
namespace {

std::optional<double> own_share(const std::optional<Activity>& activity) {
  if (!activity || !activity->own_ns) return std::nullopt;
  double all_ns = activity->copies_ns;
  for (const KernelRecord& kernel : activity->kernels) all_ns += kernel.busy_ns;
  return all_ns > 0 ? *activity->own_ns / all_ns : 0;
}

// The problem and the solution come first. A worker gives only the names of the others.
std::vector<FileRecord> hashed_sources(const std::vector<FileRecord>& read,
                                       const GradedFile& problem, const GradedFile* solution) {
  std::vector<FileRecord> sources{problem.record};
  if (solution != nullptr) sources.push_back(solution->record);
  for (const FileRecord& source : read) {
    const std::string path = std::filesystem::path(problem.record.path).parent_path() / source.name;
    if (is_among(path, sources)) continue;
    try {
      sources.push_back({source.name, path, hash_file(path)});
    } catch (const FileError&) {
      continue;  // a temporary file
    }
  }
  return sources;
}

}  // namespace

CaseRecord record_of(protocol::Reply reply, const GradedFile& problem, const GradedFile* solution,
                     const Setting& setting) {
  const std::string& bench = problem.record.name;
  const std::string variant = solution != nullptr ? solution->record.name : model_variant;
  CaseRecord record{std::move(reply.outcome), setting.id(problem, variant), bench, bench, variant};
  record.device = setting.grader.device().id;
  record.cache = setting.cache;
  record.timer_asked = setting.timer;
  record.load = setting.sampling.load;
  record.sampling = setting.sampling;
  record.as_expected = !failed(record);
  if (!record.time) record.timer = setting.timer;
  if (failed(record)) record.output = reply.output;
  const bool has_files =
      !problem.record.hash.empty() && (solution == nullptr || solution->fault.empty());
  if (has_files) record.sources = hashed_sources(record.sources, problem, solution);
  record.findings = analysis::Diagnoser().diagnose(record, setting.grader.device());

  Grade& grade = record.grade ? *record.grade : record.grade.emplace();
  grade.problem = problem.given;
  if (solution != nullptr) grade.solution = solution->given;
  grade.own_share = own_share(record.activity);
  return record;
}

}  // namespace gpuhost::runner
