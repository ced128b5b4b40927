// The results file of a run: its name, and its run line.
#pragma once

#include <optional>
#include <string>

#include "results/writer.hpp"
#include "runner/targets.hpp"
#include "scenario/plan.hpp"

namespace gpuhost::runner {

// Identifies the selected cases. Take it before sharding.
std::string plan_hash(const scenario::Plan& plan);

// `run`, with what the plan and the machine say.
RunRecord describe_run(RunRecord run, const scenario::Plan& plan, const Targets& targets,
                       std::size_t planned_cases);

struct RunFileOptions {
  // With placeholders; by default, a new one under gpuhost-results/.
  std::optional<std::string> path;
  bool overwrite = false;
  bool resume = false;
};

struct RunFile {
  std::string path;
  results::ResultsWriter writer;
};

// Whether `path` is one of them, by any name.
bool is_among(const std::string& path, const std::vector<FileRecord>& files);

// With its placeholders filled in.
std::string results_path(const std::string& pattern, Shard shard);

// Throws InputError, leaving a file that exists untouched, if it may be neither overwritten nor
// resumed. See ResultsWriter::resume() for `on_line`.
RunFile open_run_file(const RunFileOptions& options, const RunRecord& run,
                      const scenario::Plan& plan, const results::LineHandler& on_line = {});

}  // namespace gpuhost::runner
