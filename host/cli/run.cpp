#include "cli/command.hpp"
#include "cli/display.hpp"
#include "cli/live_report.hpp"
#include "cli/output.hpp"
#include "cli/run_plan.hpp"
#include "cli/tuned.hpp"
#include "core/strings.hpp"
#include "runner/grid_source.hpp"
#include "runner/shard.hpp"

namespace gpuhost::cli {
namespace {

Exit exit_for(const std::vector<CaseRecord>& cases) {
  if (!std::ranges::all_of(cases, &CaseRecord::as_expected)) return Exit::unexpected;
  const auto skipped = std::ranges::count(cases, Status::skipped, &CaseRecord::status);
  return skipped != 0 && skipped == std::ssize(cases) ? Exit::nothing_ran : Exit::ok;
}

// Prints each table as it is finished.
Exit run_plan(const scenario::Plan& plan, const runner::Targets& targets,
              const runner::RunOptions& options, const Display& display,
              runner::WorkerPool& workers) {
  for (const std::string& warning : targets.warnings) warn(warning);
  runner::GridSource grid(plan, targets, options.record.repeats);
  LiveReport report(plan, display, options.file.path == "-");
  runner::run(plan, targets, options, grid, workers, report);
  return exit_for(report.results().cases);
}

Exit run_scenarios(const Arguments& arguments) {
  runner::RunOptions options = run_options(arguments);
  const Display display = display_of(arguments);
  const std::optional<std::string> device = arguments.value("device");
  runner::WorkerPool workers(pool_options(arguments));
  if (!arguments.has("dry-run")) workers.begin_inventory(device != "cpu");

  scenario::Plan plan = read_plan(arguments, workers);
  std::optional<runner::Targets> targets;
  if (!arguments.has("dry-run")) targets = runner::choose_targets(workers.inventory(), device);
  if (const auto tuned = arguments.value("tuned"))
    apply_winners(plan, *tuned, targets.value_or(runner::Targets{}), arguments.values("set"));
  options.record.plan = runner::plan_hash(plan);
  runner::keep_shard(plan, options.record.shard);
  if (targets) return run_plan(plan, *targets, options, display, workers);
  std::string ids;
  for (const scenario::Case& planned : plan.cases)
    ids.append(printable(planned.id)).push_back('\n');
  print(ids);
  return Exit::ok;
}

}  // namespace

Command run_command() {
  using enum Completion::Kind;
  return {
      .name = "run",
      .operands = "FILE...",
      .min_operands = 1,
      .max_operands = SIZE_MAX,
      .completion = {scenarios},
      .summary = "Run scenarios, checking and timing each case.",
      .details =
          "FILE is a path, the name of a shipped scenario, or - for standard input. A plugin (.so, "
          ".py, .kernel.toml) or its source (.cu, .cpp, .c) runs at its defaults. With no GPU, the "
          "CPU variants run and the rest are skipped.",
      .options =
          {{"out,o",
            "FILE",
            "the results file, in which {shard}, {shards} and {host} are filled in, or - "
            "for standard output (default: a new "
            "file under gpuhost-results/)",
            {files}},
           {"force", "", "overwrite the results file"},
           {"resume", "", "continue the results file, skipping the cases that it holds"},
           {"filter", "REGEX", "keep the cases whose id matches"},
           {"set", "KEY=VALUE", "replace a parameter, a tunable or a [measure] setting", {}, true},
           {"tuned",
            "FILE",
            "use the winners in a tuning's results, or in the JSON that it exported",
            {files}},
           {"device",
            "DEVICE",
            "cpu, all, or GPUs by number or UUID, separated by commas (default 0)",
            {words, {"cpu", "all", "0"}}},
           {"together", "", "run several GPUs at the same time, not in turn"},
           {"dry-run", "", "print the cases' ids, and run nothing"},
           {"seed", "N", "for the inputs (default 1)"},
           {"repeat", "N", "measure everything N times, each in fresh processes"},
           {"shard",
            "I/N",
            "run part I (from 0) of N; or slurm, to take both from the job",
            {words, {"slurm"}}},
           {"sanitize", "", "look for bad accesses and races, in place of timing"},
           {"save-wrong",
            "FOLDER",
            "save each wrong case's inputs, results and references there, as .npy",
            {files}},
           {"counters", "", "read hardware counters too, in untimed passes"},
           {"counter", "NAME", "read this counter as well, named as in ncu", {}, true},
           {"profile", "", "launch one case once, for ncu or nsys"},
           {"debug", "DEBUGGER", "launch one case once, under gdb or cuda-gdb", {programs}},
           lessons_option(),
           kernels_option(),
           mute_option(),
           {"verbose", "", "show all that plugins print"},
           plugin_dir_option()},
      .examples = {"gpuhost run fermi", "gpuhost run saxpy.cu --set n=1Ki,1Mi",
                   "gpuhost run gemv.toml --filter 'tuned|cublas' --set rows=4096",
                   "gpuhost run suite.toml --repeat 5 --out new.jsonl",
                   "gpuhost run device --device all"},
      .run = run_scenarios};
}

}  // namespace gpuhost::cli
