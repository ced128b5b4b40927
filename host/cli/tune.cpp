#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/command.hpp"
#include "cli/display.hpp"
#include "cli/output.hpp"
#include "cli/protected_files.hpp"
#include "cli/run_plan.hpp"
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

// Before the search, and not after it.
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
  const std::optional<std::string> device = arguments.value("device"),
                                   export_path = arguments.value("export");
  if (export_path) check_export(*export_path, options);
  runner::WorkerPool workers(pool_options(arguments));
  if (!arguments.has("dry-run")) workers.begin_inventory(device != "cpu");

  scenario::Plan plan = read_plan(arguments, workers, true);
  if (export_path) refuse_overwriting_sources(*export_path, plan);
  runner::keep_tuned(plan);
  run.plan = runner::tuning_hash(plan);
  if (!settings.exhaustive) runner::keep_shard(plan, run.shard);
  if (arguments.has("dry-run")) {
    print_configurations(plan, settings.exhaustive ? run.shard : Shard{});
    return Exit::ok;
  }

  const runner::Targets targets = runner::choose_targets(workers.inventory(), device);
  for (const std::string& warning : targets.warnings) warn(warning);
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

// Those of run's that mean the same here.
std::vector<Option> tune_options() {
  using enum Completion::Kind;
  std::vector<Option> options = {
      {"exhaustive", "", "try every configuration"},
      {"budget", "DURATION", "search for this long in all, such as 30s; the finals follow"},
      {"export", "FILE", "write the winners as JSON (.json) or as a C header (.h)", {files}},
      {"set",
       "KEY=VALUE",
       "narrow a tunable, or replace a parameter or a [measure] setting",
       {},
       true},
      {"resume", "", "continue the results file, and its searches"},
      {"dry-run", "", "print the configurations' ids, and run nothing"},
      {"seed", "N", "for the inputs and the search (default 1)"},
      {"shard",
       "I/N",
       "make part I (from 0) of N of the searches, or with --exhaustive of each; or slurm",
       {words, {"slurm"}}}};
  const std::vector<std::string> shared =
      split("out force filter device save-wrong lessons mute verbose plugin-dir", ' ');
  for (Option& option : run_command().options) {
    if (std::ranges::count(shared, option.long_name()) != 0) options.push_back(std::move(option));
  }
  return options;
}

}  // namespace

Command tune_command() {
  return {.name = "tune",
          .operands = "FILE...",
          .min_operands = 1,
          .max_operands = SIZE_MAX,
          .completion = {Completion::Kind::scenarios},
          .summary = "Find the fastest configuration that passes every check.",
          .details =
              "FILE is as for run. Each variant that declares values to tune is searched at each "
              "point, until it stops gaining, and each @triton.autotune list that it calls is "
              "tried whole. It exits 0 when each search has a winner.",
          .options = tune_options(),
          .examples = {"gpuhost tune sgemm.kernel.toml --export best.h",
                       "gpuhost tune softmax.py --set rows=1024,8192 --budget 2min",
                       "gpuhost tune attention.py --export best.json",
                       "gpuhost tune sgemm.kernel.toml --exhaustive --set BK=8,16"},
          .run = tune};
}

}  // namespace gpuhost::cli
