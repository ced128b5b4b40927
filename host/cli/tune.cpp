#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/command.hpp"
#include "cli/display.hpp"
#include "cli/output.hpp"
#include "cli/protected_files.hpp"
#include "cli/run_options.hpp"
#include "cli/tuning_report.hpp"
#include "core/case_id.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "report/formats/formats.hpp"
#include "runner/shard.hpp"
#include "scenario/quantity.hpp"

namespace gpuhost::cli {
namespace {

SearchSettings search_settings(const Arguments& arguments) {
  SearchSettings settings{.exhaustive = arguments.has("exhaustive")};
  const std::optional<std::string> budget = arguments.value("budget");
  if (!budget) return settings;
  try {
    settings.budget_ns = scenario::parse_duration(*budget);
    if (!(settings.budget_ns > 0)) throw InputError("must be more than 0");
  } catch (const InputError& error) {
    throw InputError(fmt::format("--budget \"{}\" {}", printable(*budget), error.what()));
  }
  return settings;
}

// So that a bad name is refused before the search has been paid for.
void check_export(const std::string& path, const runner::RunOptions& options) {
  if (!names_header(path) && !path.ends_with(".json"))
    throw InputError(fmt::format("--export {}: name a .json file, or a .h, .hpp or .cuh", path));
  const auto place = [](const std::string& name) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name));
  };
  const std::string out =
      runner::results_path(options.file.path.value_or("-"), options.record.shard);
  if (holds_results(path) || place(path) == place(out))
    throw InputError(fmt::format("--export {}: that is a results file; give another name", path));
  protect_from_reports(path);
  if (options.record.shard.count > 1) {
    throw InputError(
        "--export would have only this shard's winners; merge the shards, and then use `gpuhost "
        "report --format winners`");
  }
}

void refuse_overwriting_sources(const std::string& path, const scenario::Plan& plan) {
  for (const scenario::Bench& bench : plan.benches) {
    const auto folder = std::filesystem::path(bench.plugin.path).parent_path();
    for (const std::string& source : bench.plugin.sources) {
      std::error_code absent;
      if (std::filesystem::equivalent(path, folder / source, absent))
        throw InputError(fmt::format("--export {}: that is one of the kernels' own sources", path));
    }
  }
}

void print_configurations(const scenario::Plan& plan, Shard shard) {
  std::string ids;
  for (const scenario::Case& planned : plan.cases) {
    if (planned.tuning.empty()) continue;
    const tuning::Space space = runner::space_of(plan, planned);
    for (const tuning::Configuration& one : runner::list_space(space, planned.id, shard))
      ids.append(printable(planned.id + configuration_name(space.values_of(one)))).push_back('\n');
  }
  print(ids);
  if (ids.empty())
    warn(
        "no declared configuration is selected; autotune lists are known only once a variant has "
        "run");
}

runner::Subjects subjects_of(const scenario::Plan& plan, const runner::Targets& targets,
                             const RunRecord& run, runner::WorkerPool& workers) {
  Console console(true);
  runner::Subjects subjects =
      runner::find_subjects(plan, targets, run, workers, [&](const std::string& id) {
        console.show_progress("[finding and compiling autotune lists] " + id);
      });
  for (const std::string& warning : subjects.warnings) console.warn(warning);
  return subjects;
}

Exit exit_for_searches(const std::vector<analysis::SearchSummary>& searches) {
  const auto lost = [](const analysis::SearchSummary& search) {
    return search.winner() == nullptr && !search.skipped();
  };
  if (std::ranges::any_of(searches, lost)) return Exit::unexpected;
  const bool ran =
      searches.empty() || !std::ranges::all_of(searches, &analysis::SearchSummary::skipped);
  return ran ? Exit::ok : Exit::nothing_ran;
}

Exit tune(const Arguments& arguments) {
  runner::RunOptions options = run_options(arguments);
  RunRecord& run = options.record;
  const SearchSettings settings = run.search.emplace(search_settings(arguments));
  const Display display = display_of(arguments);
  const std::optional<std::string> export_path = arguments.value("export");
  if (export_path) check_export(*export_path, options);
  runner::WorkerPool workers(pool_options(arguments));
  if (!arguments.has("dry-run")) workers.begin_inventory(arguments.value("device") != "cpu");

  scenario::Plan plan = read_plan(arguments, workers, true);
  if (export_path) refuse_overwriting_sources(*export_path, plan);
  runner::keep_tuned(plan);
  run.plan = runner::tuning_hash(plan);
  if (!settings.exhaustive) runner::keep_shard(plan, run.shard);
  if (arguments.has("dry-run")) {
    print_configurations(plan, settings.exhaustive ? run.shard : Shard{});
    return Exit::ok;
  }

  const runner::Targets targets = targets_of(arguments, workers);
  const double began_ns = device::now_ns();
  runner::SearchSource source(plan, subjects_of(plan, targets, run, workers), targets, run, workers,
                              began_ns);
  TuningReport report(source, display, options.file.path == "-");
  runner::run(plan, targets, options, source, workers, report);

  const Results& results = report.results();
  if (const std::optional<std::string> reason = analysis::why_winners_fail(results)) {
    warn(*reason);
    return Exit::unexpected;
  }
  if (export_path && !source.winners().empty()) {
    protect_from_reports(*export_path);
    protect_inputs(*export_path, results);
    write_output(*export_path, names_header(*export_path) ? report::winners_header(results)
                                                          : report::winners_json(results));
  }
  return exit_for_searches(analysis::summarize_searches(results));
}

}  // namespace

Command tune_command() {
  using enum Completion::Kind;
  return {
      .name = "tune",
      .operands = "FILE...",
      .min_operands = 1,
      .max_operands = SIZE_MAX,
      .completion = {scenarios},
      .summary = "Find the fastest configuration that passes every check.",
      .details =
          "FILE is a scenario or a plugin, as for `gpuhost run`. A configuration is one value for "
          "each of a variant's tunables. Each variant is searched at each set of parameters, on "
          "each GPU, until the gains stop. Every entry of each @triton.autotune list that it calls "
          "is tried too.\n\nThe best few are then measured again in fresh processes, in the "
          "finals, which decide the winner. It exits with 1 if a search has no winner, and with 3 "
          "if all are skipped.",
      .options =
          {{"exhaustive", "", "try every configuration, of at most 1,000,000"},
           {"budget", "DURATION",
            "search for this long in all, such as 30s or 2min, instead of until the gains stop; "
            "the finals take extra time"},
           {"export",
            "FILE",
            "write the winners as a C header (.h, .hpp, .cuh), or as .json for `gpuhost run "
            "--tuned` and gpuhost.use_winners()",
            {files}},
           {"set",
            "KEY=VALUE",
            "search only these values of a tunable (BX=16,32), or replace a parameter (n=1Mi) or a "
            "key of [measure] (load=sustained)",
            {},
            true},
           {"filter", "REGEX",
            "tune only the cases whose id, without its tuned values, contains a match"},
           {"dry-run", "", "print the id of each declared configuration, but run nothing"},
           {"seed", "N", "the seed of the inputs and of the search's choices (default 1)"},
           run_option("out"),
           run_option("force"),
           {"resume", "",
            "continue the searches in the --out file, on the same model of GPU; with --budget, "
            "even those that have ended"},
           {"shard",
            "I/N",
            "split the searches into N parts and make part I, counted from 0; or slurm, to take I "
            "and N from the job. With --exhaustive, each search's configurations are split",
            {words, {"slurm"}}},
           run_option("device"),
           run_option("save-wrong"),
           lessons_option(),
           mute_option(),
           run_option("verbose"),
           plugin_dir_option()},
      .examples = {"gpuhost tune sgemm.kernel.toml --export best.h",
                   "gpuhost tune softmax.py --set rows=1024,8192 --budget 2min",
                   "gpuhost tune attention.py --export best.json",
                   "gpuhost tune sgemm.kernel.toml --exhaustive --set BK=8,16"},
      .run = tune};
}

}  // namespace gpuhost::cli
