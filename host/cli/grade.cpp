// gpuhost grade: solutions to KernelBench problems, as the variants of a bench for each problem.
#include <filesystem>

#include "analysis/findings/findings.hpp"
#include "cli/command.hpp"
#include "cli/display.hpp"
#include "cli/grading_report.hpp"
#include "cli/run_options.hpp"
#include "core/input_error.hpp"

namespace gpuhost::cli {
namespace {

Precision precision_of(const Arguments& arguments) {
  const std::optional<std::string> given = arguments.value("precision");
  if (!given) return Precision::as_written;
  const std::optional<Precision> precision = named<Precision>(*given);
  if (precision && precision != Precision::as_written) return *precision;
  throw InputError("--precision " + *given + ": give fp32, fp16 or bf16");
}

// With the model for its only variant, and so a case for each cache mode and timer that --set asks
// for.
scenario::Plan plan_of_a_model(const Arguments& arguments, const std::string& name) {
  const plugins::PluginInfo plugin{.name = name, .variants = {{.name = model_variant}}};
  scenario::Plan plan = scenario::make_plan(
      {.files = {name + ".py"},
       .settings = arguments.values("set"),
       .finding_codes = analysis::finding_codes()},
      [&](const auto& /*name*/, const auto& /*folders*/) -> const auto& { return plugin; });
  plan.benches[0].record.baseline = model_variant;
  return plan;
}

Exit grade(const Arguments& arguments) {
  const std::optional<std::string> path = arguments.value("batch");
  const std::vector<std::string>& operands = arguments.operands;
  if (path ? !operands.empty() : operands.size() < 2)
    throw InputError(
        "give a problem and its solutions, or else --batch FILE (see gpuhost grade --help)");
  runner::RunOptions options = run_options(arguments);
  RunRecord& run = options.record;
  run.precision = precision_of(arguments);
  GradingReport report(display_of(arguments), path.has_value(), options.file.path == "-");

  std::unique_ptr<runner::Batch> batch;
  if (path) {
    batch = runner::open_batch(*path, run.shard);
  } else {
    auto submissions =
        runner::read_submissions(operands[0], {operands.begin() + 1, operands.end()});
    run.plugins = {submissions[0].problem.record};
    for (const runner::Submission& one : submissions) run.plugins.push_back(one.solution.record);
    batch = runner::batch_of(std::move(submissions), run.shard);
  }
  scenario::Plan plan = plan_of_a_model(arguments, path ? "batch" : run.plugins[0].name);
  FileRecord& title = plan.scenarios[0];
  title.path = path ? *path : operands[0];
  title.name = title.path == "-" ? "stdin" : std::filesystem::path(title.path).stem().string();

  runner::ForkServer server(arguments.has("verbose"));
  const runner::Targets targets = [&] {
    runner::WorkerPool probe;
    probe.begin_inventory(arguments.value("device") != "cpu");
    return targets_of(arguments, probe);
  }();
  server.wait_until_ready();
  runner::grade(*batch, plan, targets, options, server, report);
  return report.exit();
}

}  // namespace

Command grade_command() {
  using enum Completion::Kind;
  return {
      .name = "grade",
      .operands = "[PROBLEM.py SOLUTION.py...]",
      .max_operands = SIZE_MAX,
      .completion = {files, {".py"}},
      .summary = "Check and time solutions to KernelBench problems.",
      .details =
          "A problem is a Python file with Model, get_inputs and get_init_inputs, and a solution "
          "is one with ModelNew. Each solution gets a verdict, and if it is right, a time and its "
          "speed-up over the Model. It exits with 1 if any fails.\n\nThis is no sandbox: the files "
          "run with all your rights.",
      .options =
          {{"batch",
            "FILE",
            "grade many problems: each line of FILE is {\"problem\": PATH, \"solution\": PATH}. "
            "With -, lines are read from standard input as they come",
            {files}},
           {"precision",
            "TYPE",
            "cast both models and their inputs to fp32, fp16 or bf16 (default: no cast)",
            {words, {"fp32", "fp16", "bf16"}}},
           run_option("out"),
           run_option("force"),
           {"resume", "",
            "grade only the solutions that the --out file lacks, and start it if there is none"},
           {"set",
            "KEY=VALUE",
            "replace a key of a scenario's [measure], such as timeout=5min or cache=warm",
            {},
            true},
           {"device",
            "DEVICE",
            "the GPU to use, by number or UUID (default 0, or the CPU if there is no GPU); cpu; or "
            "all or a list, each of which grades every solution",
            {words, {"cpu", "all", "0"}}},
           {"seed", "N", "the seed of the random inputs and weights (default 1)"},
           run_option("repeat"),
           run_option("shard"),
           lessons_option(),
           kernels_option(),
           mute_option(),
           {"verbose", "",
            "show all that the files print, and not just the last lines of a failure"}},
      .examples = {"gpuhost grade 19_ReLU.py mine.py",
                   "gpuhost grade problem.py attempts/*.py --precision bf16",
                   "gpuhost grade --batch attempts.jsonl --out grades.jsonl --resume"},
      .run = grade};
}

}  // namespace gpuhost::cli
