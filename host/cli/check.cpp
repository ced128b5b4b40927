#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/compile.hpp"
#include "cli/output.hpp"
#include "cli/run_options.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "plugins/elf.hpp"
#include "plugins/file_kinds.hpp"
#include "runner/catalog.hpp"
#include "runner/conformance.hpp"
#include "runner/process/signals.hpp"
#include "runner/targets.hpp"
#include "scenario/plan.hpp"

namespace gpuhost::cli {
namespace {

struct Tally {
  int passed = 0, failed = 0, unchecked = 0;
};

void say(const std::string& verdict, const std::string& subject, const std::string& detail) {
  print(fmt::format("  {:8}{}: {}\n", verdict, subject, printable(detail)));
}

// Only a warning, since each plugin has a process of its own.
void check_exports(const plugins::PluginInfo& plugin) {
  std::vector<std::string> others = plugins::exported_symbols(plugin.path);
  std::erase(others, "gpuhost_describe");
  if (others.empty()) return say("ok", "exports", "gpuhost_describe alone");
  say("warning", "exports",
      fmt::format(
          "{} more than gpuhost_describe, such as {}; they may clash with another library's, "
          "so build with `gpuhost build` or gpuhost_add_plugin()",
          others.size(), others[0]));
}

std::string why_unchecked(const plugins::VariantInfo& variant, const runner::Targets& targets) {
  if (variant.faulty) return "marked as faulty on purpose";
  if (!variant.built) return "not built";
  return variant.device == DeviceKind::cuda && targets.gpus.empty() ? targets.why_no_gpu : "";
}

// Whether the variant declares each value in `tuning`, of the tunables that it has.
bool has_values(const plugins::VariantInfo& variant, const std::vector<Param>& tuning) {
  return std::ranges::all_of(variant.tunables, [&](const Tunable& tunable) {
    const auto set = std::ranges::find(tuning, tunable.name, &Param::name);
    return set == tuning.end() || std::ranges::count(tunable.values, set->value) != 0;
  });
}

void tell_verdict(const plugins::VariantInfo& variant, const runner::Conformance& result,
                  Tally& tally) {
  if (!result.problems.empty()) {
    ++tally.failed;
    for (const std::string& problem : result.problems) say("FAILED", variant.name, problem);
  } else if (result.passed == 0) {
    ++tally.unchecked;
    say("skipped", variant.name, result.skip_reason);
  } else {
    ++tally.passed;
    say("ok", variant.name,
        fmt::format(
            "{}{}{}{}", counted(result.passed, "case"),
            result.entries != 0
                ? fmt::format(", {} of autotune entries", counted(result.entries, "trial"))
                : "",
            result.skipped != 0 ? fmt::format(", and {} that it skipped", result.skipped) : "",
            result.over_reads_sought ? "" : "; with no compute-sanitizer, over-reads may hide"));
  }
  for (const std::string& warning : result.warnings) say("warning", variant.name, warning);
}

// With no GPU a variant can still be compiled: for sm_90, the oldest architecture that has
// clusters.
void compile_alone(runner::WorkerPool& workers, const plugins::PluginInfo& plugin,
                   const plugins::VariantInfo& variant, const runner::Targets& targets,
                   protocol::Request request, runner::Conformance& result) {
  request.task = protocol::Task::compile;
  request.plugin = plugin.path;
  request.device = targets.cpu.id;
  request.variant = variant.name;
  request.params = with_defaults(plugin, request.params);
  request.target = {.id = "0", .kind = DeviceKind::cuda, .compute_capability = 90};
  const Outcome outcome = workers.run(request, targets.cpu).outcome;
  if (failed(outcome)) result.problems.push_back(outcome.message);
  if (outcome.status == Status::ok) result.skip_reason.insert(0, "it compiles for sm_90; ");
}

// The tunables that `settings` name, each with the values that any variant has for it.
std::vector<Tunable> tunables_set(const std::vector<std::string>& settings,
                                  const plugins::PluginInfo& plugin) {
  std::vector<Tunable> tunables;
  for (const std::string& setting : settings) {
    Tunable all{split(setting, '=')[0]};
    for (const plugins::VariantInfo& variant : plugin.variants) {
      const auto own = std::ranges::find(variant.tunables, all.name, &Tunable::name);
      if (own != variant.tunables.end())
        std::ranges::copy(own->values, std::back_inserter(all.values));
    }
    if (!all.values.empty()) tunables.push_back(std::move(all));
  }
  return tunables;
}

// Read as `run` reads them, for a scenario of this plugin alone.
void apply_settings(const std::vector<std::string>& settings, const plugins::PluginInfo& plugin,
                    protocol::Request& request) {
  if (settings.empty()) return;
  plugins::PluginInfo one_variant = plugin;
  one_variant.variants = {{.name = "any", .tunables = tunables_set(settings, plugin)}};
  const scenario::Plan plan = scenario::make_plan(
      {.files = {"plugin.so"}, .settings = settings},
      [&](const auto& /*name*/, const auto& /*folders*/) { return one_variant; });
  if (plan.cases.size() != 1) throw InputError("check takes one value in each --set");
  request.params = plan.cases[0].params;
  request.tuning = plan.cases[0].tuning;
  request.timeout_ns = plan.benches[0].timeout_ns;
  request.sampling.inputs = plan.benches[0].sampling.inputs;
}

Exit check(const Arguments& arguments) {
  const std::optional<std::string> choice = arguments.value("device");
  if (choice) runner::validate_device_choice(*choice);
  protocol::Request base{.seed = arguments.number("seed", 1, 0, INT64_MAX)};
  runner::WorkerPool workers({.sanitizer_tools = {"memcheck"}});
  workers.begin_inventory(choice != "cpu");
  runner::Catalog catalog(arguments.values("plugin-dir"), warn, workers);
  const plugins::PluginInfo plugin = find_or_build(catalog, arguments.operands[0]);
  apply_settings(arguments.values("set"), plugin, base);
  const runner::Targets targets = targets_of(arguments, workers);
  runner::stop_on_signals();

  print(fmt::format("{} ({})\n", plugin.name, printable(plugin.users_path())));
  if (!plugins::is_python_file(plugin.path) && !plugins::is_kernel_file(plugin.path))
    check_exports(plugin);
  say("ok", "descriptor",
      fmt::format("variants: {}, parameters: {}", plugin.variants.size(), plugin.params.size()));
  Tally tally;
  for (const plugins::VariantInfo& variant : plugin.variants) {
    if (!has_values(variant, base.tuning)) {
      tell_verdict(variant, {.skip_reason = "it does not declare " + show_values(base.tuning)},
                   tally);
      continue;
    }
    const std::string reason = why_unchecked(variant, targets);
    if (!reason.empty()) {
      const bool can_compile = variant.compiles && variant.built && !variant.faulty;
      runner::Conformance result{.skip_reason = reason};
      if (can_compile) compile_alone(workers, plugin, variant, targets, base, result);
      tell_verdict(variant, result, tally);
      continue;
    }
    const DeviceRecord& device = variant.device == DeviceKind::cpu ? targets.cpu : targets.gpus[0];
    tell_verdict(variant, runner::test_variant(workers, plugin, variant, device, base), tally);
  }
  print(fmt::format("\nVariants: {} passed, {} failed, {} skipped.\n", tally.passed, tally.failed,
                    tally.unchecked));
  return tally.failed != 0 ? Exit::unexpected : tally.passed == 0 ? Exit::nothing_ran : Exit::ok;
}

}  // namespace

Command check_command() {
  return {
      .name = "check",
      .operands = "PLUGIN",
      .min_operands = 1,
      .max_operands = 1,
      .completion = {Completion::Kind::files, {".so", ".cu", ".cpp", ".py", ".kernel.toml"}},
      .summary = "Test that a plugin is fit to ship.",
      .details =
          "PLUGIN is a name, or a .so, .cu, .cpp, .c, .py or .kernel.toml file. Each variant that "
          "is not marked as faulty runs at its defaults, at small and odd sizes, and on other "
          "inputs than its own. Its outputs are damaged, to see that verify notices, and leaks and "
          "reads past a buffer are looked for. Every entry of each @triton.autotune list is "
          "tried.\n\nIt exits with 1 if it finds a fault, and with 3 if no variant could run.",
      .options =
          {{"device",
            "DEVICE",
            "the GPU to use, by number or UUID (default 0); or cpu, which skips the GPU variants",
            {Completion::Kind::words, {"cpu", "0"}}},
           {"set",
            "KEY=VALUE",
            "replace the default of a parameter (n=16Ki) or of a tunable (BX=16), or the timeout "
            "(timeout=5min); one value each",
            {},
            true},
           {"seed", "N",
            "the seed of the random inputs, and of which elements are damaged (default 1)"},
           plugin_dir_option()},
      .examples = {"gpuhost check plugins/saxpy.so", "gpuhost check gemv --device cpu"},
      .run = check};
}

}  // namespace gpuhost::cli
