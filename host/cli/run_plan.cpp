#include "cli/run_plan.hpp"

#include <algorithm>
#include <filesystem>

#include "cli/live_report.hpp"
#include "cli/output.hpp"
#include "core/input_error.hpp"
#include "runner/grid_source.hpp"
#include "runner/process/signals.hpp"
#include "runner/shard.hpp"

namespace gpuhost::cli {
namespace {

constexpr std::uint64_t most_repeats = 1000;

Exit exit_for(const std::vector<CaseRecord>& cases) {
  if (!std::ranges::all_of(cases, &CaseRecord::as_expected)) return Exit::unexpected;
  const auto skipped = std::ranges::count(cases, Status::skipped, &CaseRecord::status);
  return skipped != 0 && skipped == std::ssize(cases) ? Exit::nothing_ran : Exit::ok;
}

}  // namespace

runner::RunOptions run_options(const Arguments& arguments) {
  runner::RunOptions options{
      .file = {arguments.value("out"), arguments.has("force"), arguments.has("resume")}};
  if (arguments.has("counters") || arguments.has("counter"))
    options.counters = arguments.values("counter");
  if (const auto folder = arguments.value("save-wrong")) {
    if (folder->empty()) throw InputError("--save-wrong needs the name of a folder");
    options.save_folder = std::filesystem::absolute(*folder);
  }
  RunRecord& run = options.record;
  run.seed = arguments.number("seed", run.seed, 0, INT64_MAX);
  run.repeats = static_cast<int>(arguments.number("repeat", 1, 1, most_repeats));
  if (const auto shard = arguments.value("shard")) run.shard = runner::parse_shard(*shard);
  if (arguments.has("sanitize")) run.mode = Mode::sanitize;
  if (arguments.has("profile") || arguments.has("debug")) run.mode = Mode::profile;
  run.together = arguments.has("together");
  run.command = arguments.command_line;
  return options;
}

Exit run_plan(const scenario::Plan& plan, const runner::Targets& targets,
              const runner::RunOptions& options, const Display& display,
              runner::WorkerPool& workers) {
  for (const std::string& warning : targets.warnings) warn(warning);
  runner::GridSource grid(plan, targets, options.record.repeats);
  LiveReport report(plan, display, options.file.path == "-");
  try {
    runner::run(plan, targets, options, grid, workers, report);
  } catch (const runner::Stopped& stop) {
    report.finish(stop.signal);
    throw;
  }
  report.finish(std::nullopt);
  return exit_for(report.results().cases);
}

}  // namespace gpuhost::cli
