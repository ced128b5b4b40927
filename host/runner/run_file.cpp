#include "runner/run_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <map>

#include "core/case_id.hpp"
#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "runner/resume.hpp"

namespace gpuhost::runner {
namespace {
namespace fs = std::filesystem;

std::string utc_now(const char* format) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  char text[32] = "";
  std::strftime(text, sizeof text, format, gmtime_r(&now, &parts));
  return text;
}

std::string host_name() {
  char name[256] = "";
  gethostname(name, sizeof name - 1);
  return name;
}

RunFile create_unnamed(const RunRecord& run) {
  std::string stem = fs::path(run.scenarios.at(0).path).stem();
  if (stem.starts_with('-')) stem = "run";
  const std::string base = fmt::format("gpuhost-results/{}-{}", stem, utc_now("%Y%m%d-%H%M%S"));
  for (int attempt = 1;; ++attempt) {
    const std::string path = base + (attempt == 1 ? "" : fmt::format("-{}", attempt)) + ".jsonl";
    try {
      return {path, results::ResultsWriter::create(path, false)};
    } catch (const InputError&) {
      std::error_code ignored;
      if (!fs::exists(path, ignored)) throw;  // or else another run took the name this second
    }
  }
}

}  // namespace

bool is_among(const std::string& path, const std::vector<FileRecord>& files) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) &&
         std::ranges::any_of(files, [&](const FileRecord& file) {
           return fs::equivalent(path, file.path, ignored);
         });
}

std::string results_path(const std::string& pattern, Shard shard) {
  const std::map<std::string, std::string> values = {{"{shard}", std::to_string(shard.index)},
                                                     {"{shards}", std::to_string(shard.count)},
                                                     {"{host}", host_name()}};
  std::string path;
  for (std::size_t at = 0; at < pattern.size();) {
    const std::size_t close = pattern[at] == '{' ? pattern.find('}', at) : std::string::npos;
    if (close == std::string::npos) {
      path += pattern[at++];
      continue;
    }
    const std::string name = pattern.substr(at, close + 1 - at);
    if (!values.contains(name)) {
      throw InputError(fmt::format("--out has no placeholder {}{}", name,
                                   suggestion(name, {"{shard}", "{shards}", "{host}"})));
    }
    path += values.at(name);
    at = close + 1;
  }
  return path;
}

std::string plan_hash(const scenario::Plan& plan) {
  std::string ids;
  for (const scenario::Case& planned : plan.cases)
    ids.append(planned.id).append(configuration_name(planned.tuning)).push_back('\n');
  return hash_text(ids);
}

RunRecord describe_run(RunRecord run, const scenario::Plan& plan, const Targets& targets,
                       std::size_t planned_cases) {
  run.planned_cases = static_cast<std::int64_t>(planned_cases);
  run.together = run.together && targets.gpus.size() > 1;
  run.version = GPUHOST_VERSION;
  run.driver = targets.driver;
  run.toolkit = device::toolkit_version();
  run.host = host_name();
  run.started = utc_now("%Y-%m-%dT%H:%M:%SZ");
  run.devices = targets.gpus;
  run.devices.push_back(targets.cpu);
  run.scenarios = plan.scenarios;
  for (const scenario::Bench& bench : plan.benches) run.benches.push_back(bench.record);
  return run;
}

RunFile open_run_file(const RunFileOptions& options, const RunRecord& run,
                      const scenario::Plan& plan, const results::LineHandler& on_line) {
  if (!options.path) return create_unnamed(run);
  const std::string path = results_path(*options.path, run.shard);
  if (is_among(path, run.scenarios) || is_among(path, run.plugins))
    throw InputError(fmt::format("--out {}: that is one of the run's own inputs", path));
  if (!options.resume) return {path, results::ResultsWriter::create(path, options.overwrite)};

  RunFile file{path, results::ResultsWriter::resume(path, on_line)};
  refuse_conflicts(path, resume_conflicts(file.writer.earlier(), run, plan));
  return file;
}

}  // namespace gpuhost::runner
