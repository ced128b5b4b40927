// gpuhost grade: solutions to a KernelBench problem, as the variants of one bench.
#include <fcntl.h>

#include <filesystem>

#include "analysis/findings/findings.hpp"
#include "cli/command.hpp"
#include "cli/display.hpp"
#include "cli/output.hpp"
#include "cli/run_plan.hpp"
#include "core/input_error.hpp"
#include "core/open_file.hpp"
#include "runner/catalog.hpp"

namespace gpuhost::cli {
namespace {

FileRecord python_file(const std::string& path) {
  if (!plugins::is_python_file(path))
    throw InputError(path + ": grade takes files that end in .py");
  OpenFile(path, O_RDONLY | O_NONBLOCK).read_at(0, 1);  // so that a bad name is refused at once
  return {.path = std::filesystem::absolute(path)};
}

Exit grade(const Arguments& arguments) {
  const std::optional<std::string> device = arguments.value("device");
  if (device) runner::validate_device_choice(*device);
  runner::RunOptions options = run_options(arguments);
  const Display display = display_of(arguments);
  const std::string problem = python_file(arguments.operands[0]).path;
  std::vector<FileRecord>& solutions = options.solutions;
  runner::PoolOptions pool{.echo = arguments.has("verbose")};
  for (std::size_t i = 1; i < arguments.operands.size(); ++i)
    pool.solutions.push_back(solutions.emplace_back(python_file(arguments.operands[i])).path);

  runner::WorkerPool workers(pool);
  workers.begin_inventory(device != "cpu");
  // Its variants are the problem's own model, and then the solutions.
  plugins::PluginInfo plugin = runner::Catalog({}, warn, workers).find(problem);
  const runner::Targets targets = runner::choose_targets(workers.inventory(), device);
  for (plugins::VariantInfo& variant : plugin.variants)
    variant.device = targets.gpus.empty() ? DeviceKind::cpu : DeviceKind::cuda;
  for (std::size_t i = 0; i < solutions.size(); ++i)
    solutions[i].name = plugin.variants.at(i + 1).name;

  scenario::Plan plan =
      scenario::make_plan({.files = {problem},
                           .settings = arguments.values("set"),
                           .finding_codes = analysis::finding_codes()},
                          [&](const auto& /*name*/, const auto& /*folders*/) { return plugin; });
  plan.benches[0].record.baseline = plugin.variants[0].name;
  options.record.plan = runner::plan_hash(plan);
  return run_plan(plan, targets, options, display, workers);
}

}  // namespace

Command grade_command() {
  using enum Completion::Kind;
  return {.name = "grade",
          .operands = "PROBLEM.py SOLUTION.py...",
          .min_operands = 2,
          .max_operands = SIZE_MAX,
          .completion = {files, {".py"}},
          .summary = "Check and time solutions to a KernelBench problem.",
          .details =
              "Each ModelNew gets a verdict, a time, and its speed-up over the problem's Model. "
              "This is no sandbox: the files run with all your rights.",
          .options = {{"out,o",
                       "FILE",
                       "the results file, or - for standard output (default: a new file under "
                       "gpuhost-results/)",
                       {files}},
                      {"force", "", "overwrite the results file"},
                      {"set", "KEY=VALUE", "replace a [measure] setting", {}, true},
                      {"device",
                       "DEVICE",
                       "cpu, or a GPU by number or UUID (default 0, and with no GPU the CPU)",
                       {words, {"cpu", "0"}}},
                      {"seed", "N", "for the inputs and the weights (default 1)"},
                      {"repeat", "N", "measure everything N times, each in fresh processes"},
                      lessons_option(),
                      kernels_option(),
                      mute_option(),
                      {"verbose", "", "show all that the files print"}},
          .examples = {"gpuhost grade 19_ReLU.py mine.py",
                       "gpuhost grade problem.py attempts/*.py --out grades.jsonl"},
          .run = grade};
}

}  // namespace gpuhost::cli
