#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "analysis/findings/findings.hpp"
#include "cli/command.hpp"
#include "cli/compile.hpp"
#include "cli/display.hpp"
#include "cli/output.hpp"
#include "cli/run_plan.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "plugins/install_paths.hpp"
#include "runner/catalog.hpp"
#include "runner/process/programs.hpp"
#include "runner/shard.hpp"

namespace gpuhost::cli {
namespace {
namespace fs = std::filesystem;

void refuse_contradictions(const Arguments& arguments) {
  const std::pair<const char*, const char*> exclusive[] = {
      {"resume", "force"},   {"sanitize", "profile"},  {"sanitize", "debug"},
      {"profile", "debug"},  {"counters", "sanitize"}, {"counters", "profile"},
      {"counters", "debug"}, {"counter", "sanitize"},  {"counter", "profile"},
      {"counter", "debug"}};
  for (const auto& [one, other] : exclusive) {
    if (arguments.has(one) && arguments.has(other)) {
      throw InputError(fmt::format("--{} and --{} cannot be used together", one, other));
    }
  }
  if (arguments.has("resume") && !arguments.has("out")) {
    throw InputError("--resume needs --out, to name the file to continue");
  }
  if (arguments.has("resume") && arguments.value("out") == "-") {
    throw InputError("--resume needs a file, and --out - is standard output");
  }
  if (arguments.has("device")) runner::validate_device_choice(*arguments.value("device"));
}

// "fermi" and "fermi.toml" name a shipped scenario, unless there is such a file here.
std::string locate_scenario(const std::string& name) {
  std::error_code error;
  const bool is_file = fs::exists(name, error) && !fs::is_directory(name, error);
  if (is_file || name == "-" || name.find('/') != std::string::npos) return name;
  std::vector<std::string> shipped;
  for (const fs::path& entry : fs::directory_iterator(plugins::shipped_scenarios_dir(), error)) {
    if (entry.extension() != ".toml") continue;
    if (entry.stem() == name || entry.filename() == name) return entry;
    shipped.push_back(entry.stem());
  }
  if (fs::exists(name, error) || fs::path(name).has_extension()) return name;
  std::ranges::sort(shipped);
  throw InputError(fmt::format("{}: no such file, and no shipped scenario of that name{}", name,
                               suggestion(name, shipped)));
}

scenario::Plan read_plan(const Arguments& arguments, runner::WorkerPool& workers) {
  scenario::PlanRequest request{
      {}, arguments.values("set"), arguments.value("filter"), analysis::finding_codes()};
  for (const std::string& name : arguments.operands) request.files.push_back(locate_scenario(name));
  runner::Catalog catalog(arguments.values("plugin-dir"), warn, workers);
  return scenario::make_plan(
      request, [&](const std::string& name, const std::vector<std::string>& folders) {
        return catalog.find(plugins::is_source_file(name) ? cached_plugin(name) : name, folders);
      });
}

runner::PoolOptions pool_options(const Arguments& arguments) {
  runner::PoolOptions options{.echo = arguments.has("verbose")};
  if (const auto debugger = arguments.value("debug")) {
    options.debugger = runner::find_program(*debugger);
    if (options.debugger.empty()) throw InputError("--debug: there is no program " + *debugger);
  }
  return options;
}

Exit run_scenarios(const Arguments& arguments) {
  refuse_contradictions(arguments);
  runner::RunOptions options = run_options(arguments);
  const Display display = display_of(arguments);
  const std::optional<std::string> device = arguments.value("device");
  runner::WorkerPool workers(pool_options(arguments));
  if (!arguments.has("dry-run")) workers.begin_inventory(device != "cpu");

  scenario::Plan plan = read_plan(arguments, workers);
  for (const std::string& warning : plan.warnings) warn(warning);
  options.record.plan = runner::plan_hash(plan);
  runner::keep_shard(plan, options.record.shard);
  if (arguments.has("dry-run")) {
    std::string ids;
    for (const scenario::Case& planned : plan.cases)
      ids.append(printable(planned.id)).push_back('\n');
    print(ids);
    return Exit::ok;
  }

  const runner::Targets targets = runner::choose_targets(workers.inventory(), device);
  return run_plan(plan, targets, options, display, workers);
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
          ".py) or its source (.cu, .cpp, .c) runs at its defaults. With no GPU, the CPU variants "
          "run and the rest are skipped.",
      .options = {{"out,o",
                   "FILE",
                   "the results file, in which {shard}, {shards} and {host} are filled in, or - "
                   "for standard output (default: a new "
                   "file under gpuhost-results/)",
                   {files}},
                  {"force", "", "overwrite the results file"},
                  {"resume", "", "continue the results file, skipping the cases that it holds"},
                  {"filter", "REGEX", "keep the cases whose id matches"},
                  {"set", "KEY=VALUE", "replace a parameter or a [measure] setting", {}, true},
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
