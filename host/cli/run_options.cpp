#include "cli/run_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "analysis/findings/findings.hpp"
#include "cli/compile.hpp"
#include "cli/output.hpp"
#include "cli/protected_files.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "plugins/file_kinds.hpp"
#include "plugins/install_paths.hpp"
#include "runner/catalog.hpp"
#include "runner/process/programs.hpp"
#include "runner/shard.hpp"

namespace gpuhost::cli {
namespace {
namespace fs = std::filesystem;

constexpr std::uint64_t most_repeats = 1000;

void refuse_contradictions(const Arguments& arguments) {
  arguments.allow_one_of({"resume", "force"});
  arguments.allow_one_of({"counters", "sanitize", "profile", "debug"});
  arguments.allow_one_of({"counter", "sanitize", "profile", "debug"});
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

}  // namespace

Option run_option(const std::string& name) {
  const std::vector<Option> options = run_command().options;
  return *std::ranges::find(options, name, &Option::long_name);
}

scenario::Plan read_plan(const Arguments& arguments, runner::WorkerPool& workers, bool for_tuning) {
  scenario::PlanRequest request{{},
                                arguments.values("set"),
                                arguments.value("filter"),
                                analysis::finding_codes(),
                                for_tuning};
  for (const std::string& name : arguments.operands) request.files.push_back(locate_scenario(name));
  runner::Catalog catalog(arguments.values("plugin-dir"), warn, workers);
  std::map<std::string, plugins::PluginInfo> built;
  scenario::Plan plan = scenario::make_plan(
      request, [&](const std::string& name, const std::vector<std::string>& folders) {
        if (!plugins::is_source_file(name)) return catalog.find(name, folders);
        if (!built.contains(name)) built[name] = find_or_build(catalog, name);
        return built.at(name);
      });
  for (const std::string& warning : plan.warnings) warn(warning);
  return plan;
}

runner::PoolOptions pool_options(const Arguments& arguments) {
  runner::PoolOptions options{.echo = arguments.has("verbose")};
  if (const auto debugger = arguments.value("debug")) {
    options.debugger = runner::find_program(*debugger);
    if (options.debugger.empty()) throw InputError("--debug: there is no program " + *debugger);
  }
  return options;
}

runner::RunOptions run_options(const Arguments& arguments) {
  refuse_contradictions(arguments);
  runner::RunOptions options{
      .file = {arguments.value("out"), arguments.has("force"), arguments.has("resume")}};
  if (arguments.has("counters") || arguments.has("counter"))
    options.counters = arguments.values("counter");
  if (const auto folder = arguments.value("save-wrong"))
    options.save_folder = fs::absolute(*folder);
  RunRecord& run = options.record;
  run.seed = arguments.number("seed", run.seed, 0, INT64_MAX);
  run.repeats = static_cast<int>(arguments.number("repeat", 1, 1, most_repeats));
  if (const auto shard = arguments.value("shard")) run.shard = runner::parse_shard(*shard);
  if (options.file.path) protect_sources(runner::results_path(*options.file.path, run.shard));
  if (arguments.has("sanitize")) run.mode = Mode::sanitize;
  if (arguments.has("profile") || arguments.has("debug")) run.mode = Mode::profile;
  run.together = arguments.has("together");
  run.command = arguments.command_line;
  return options;
}

runner::Targets targets_of(const Arguments& arguments, runner::WorkerPool& workers) {
  runner::Targets targets = runner::choose_targets(workers.inventory(), arguments.value("device"));
  for (const std::string& warning : targets.warnings) warn(warning);
  return targets;
}

}  // namespace gpuhost::cli
