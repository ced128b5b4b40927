#include "cli/command.hpp"
#include "cli/display.hpp"
#include "cli/live_report.hpp"
#include "cli/output.hpp"
#include "cli/run_options.hpp"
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
  runner::GridSource grid(plan, targets, options.record.repeats);
  LiveReport report(plan, display, options.file.path == "-");
  runner::run(plan, targets, options, grid, workers, report);
  return exit_for(report.results().cases);
}

Exit run_scenarios(const Arguments& arguments) {
  runner::RunOptions options = run_options(arguments);
  const Display display = display_of(arguments);
  runner::WorkerPool workers(pool_options(arguments));
  if (!arguments.has("dry-run")) workers.begin_inventory(arguments.value("device") != "cpu");

  scenario::Plan plan = read_plan(arguments, workers);
  std::optional<runner::Targets> targets;
  if (!arguments.has("dry-run")) targets = targets_of(arguments, workers);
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
          "FILE is a scenario (.toml), the name of a shipped one, or - for standard input. It may "
          "also be a plugin (.so, .py, .kernel.toml) or its source (.cu, .cpp, .c), whose variants "
          "then run at their defaults.\n\nA case is one variant at one set of parameters, and has "
          "an id such as saxpy/simple/n=1024. With no GPU, the CPU variants run and the rest are "
          "skipped. It exits with 1 if a case fails unexpectedly or misses a bound, and with 3 if "
          "all are skipped.",
      .options =
          {{"out,o",
            "FILE",
            "write the results here, as JSON Lines (default: a new file under gpuhost-results/). "
            "{shard}, {shards} and {host} in the name are filled in. With -, they go to standard "
            "output and the tables to standard error",
            {files}},
           {"force", "", "overwrite the --out file if it exists"},
           {"resume", "",
            "run only the cases that the --out file lacks, and start it if there is none; the "
            "scenario, the plugins and the settings must be unchanged"},
           {"filter", "REGEX",
            "keep only the cases whose id contains a match, in the syntax of grep -P without back "
            "references"},
           {"set",
            "KEY=VALUE",
            "replace a parameter (n=1Mi), a tunable (BX=32) or a key of [measure] (cache=warm). A "
            "list (n=1Ki,1Mi) runs each value. Write measure.KEY if a parameter has the same name",
            {},
            true},
           {"tuned",
            "FILE",
            "run each variant in the configuration that `gpuhost tune` found; FILE is its results "
            "or the JSON that it exported",
            {files}},
           {"device",
            "DEVICE",
            "the GPU to use, by number or UUID (default 0); several, separated by commas; all; or "
            "cpu, which skips the GPU variants",
            {words, {"cpu", "all", "0"}}},
           {"together", "", "with several GPUs, run them at the same time instead of in turn"},
           {"dry-run", "", "check the scenario and print each case's id, but run nothing"},
           {"seed", "N", "the seed of the random inputs (default 1)"},
           {"repeat", "N",
            "measure everything N times, each in fresh processes, which lets `gpuhost compare` see "
            "smaller changes (default 1, at most 1000)"},
           {"shard",
            "I/N",
            "split the cases into N parts and run part I, counted from 0; or slurm, to take I and "
            "N from the job array or srun. `gpuhost merge` joins the results",
            {words, {"slurm"}}},
           {"sanitize", "",
            "instead of timing, look for bad memory accesses and races with compute-sanitizer; on "
            "the CPU, for reads past the end of a buffer"},
           {"save-wrong",
            "FOLDER",
            "save each wrong case's inputs, results and expected values in this folder, as .npy "
            "files",
            {folders}},
           {"counters", "",
            "after timing, read hardware counters such as DRAM bytes, L2 hits and bank conflicts"},
           {"counter",
            "NAME",
            "read this counter too, named as in ncu (dram__bytes.sum); implies --counters",
            {},
            true},
           {"profile", "",
            "for use under ncu or nsys: launch one case once, checked but untimed, inside the NVTX "
            "range \"gpuhost\". Choose the case with --filter"},
           {"debug",
            "DEBUGGER",
            "launch one case once under gdb or cuda-gdb, with no timeout. Choose the case with "
            "--filter",
            {programs}},
           lessons_option(),
           kernels_option(),
           mute_option(),
           {"verbose", "",
            "show all that plugins print, and not just the last lines of a failed case"},
           plugin_dir_option()},
      .examples = {"gpuhost run fermi", "gpuhost run saxpy.cu --set n=1Ki,1Mi",
                   "gpuhost run gemv.toml --filter 'tuned|cublas' --set rows=4096",
                   "gpuhost run suite.toml --repeat 5 --out new.jsonl",
                   "gpuhost run device --device all"},
      .run = run_scenarios};
}

}  // namespace gpuhost::cli
