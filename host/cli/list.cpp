#include <fmt/core.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/compile.hpp"
#include "cli/output.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "core/wrap.hpp"
#include "runner/catalog.hpp"

namespace gpuhost::cli {
namespace {

using Rows = std::vector<std::pair<std::string, std::string>>;

std::string two_columns(const Rows& rows) {
  std::size_t column = 0;
  for (const auto& [name, text] : rows) column = std::max(column, name.size() + 4);
  std::string table;
  for (const auto& [name, text] : rows) {
    const std::vector<std::string> lines = wrap(printable(text), 100 - column);
    table +=
        fmt::format("  {:{}}{}\n", name, column - 2, join(lines, "\n" + std::string(column, ' ')));
  }
  return table;
}

template <class Number>
std::string range_of(const plugins::ParamInfo& param) {
  const bool has_min = std::get<Number>(param.min) != std::numeric_limits<Number>::lowest();
  const bool has_max = std::get<Number>(param.max) != std::numeric_limits<Number>::max();
  const std::string min = show_value(param.min), max = show_value(param.max);
  if (has_min && has_max) return fmt::format(", {} to {}", min, max);
  return has_min ? ", from " + min : has_max ? ", up to " + max : "";
}

std::string domain_of(const plugins::ParamInfo& param) {
  if (std::holds_alternative<std::int64_t>(param.fallback)) {
    return "integer" + range_of<std::int64_t>(param);
  }
  if (std::holds_alternative<double>(param.fallback)) return "real" + range_of<double>(param);
  if (std::holds_alternative<bool>(param.fallback)) return "true or false";
  return param.choices.empty() ? "text" : join(param.choices, ", ");
}

std::string details(const plugins::PluginInfo& plugin) {
  Rows variants, params;
  for (const plugins::VariantInfo& variant : plugin.variants) {
    variants.emplace_back(
        variant.name, fmt::format("[{}{}{}] {}", variant.device == DeviceKind::cpu ? "CPU" : "GPU",
                                  variant.faulty ? ", faulty" : "",
                                  variant.built ? "" : ", not built", variant.summary));
    for (const Tunable& tunable : variant.tunables) {
      std::vector<std::string> values(tunable.values.size());
      std::ranges::transform(tunable.values, values.begin(), show_value);
      variants.emplace_back("", fmt::format("tunes {}: {}", tunable.name, join(values, ", ")));
    }
    for (const std::string& rule : variant.rules) variants.emplace_back("", "where " + rule);
  }
  for (const plugins::ParamInfo& param : plugin.params) {
    params.emplace_back(
        param.name, fmt::format("{}{}({}; default {})", param.help, param.help.empty() ? "" : " ",
                                domain_of(param), show_value(param.fallback)));
  }
  const std::string title =
      fmt::format("{}{}{}{}{}", plugin.name, plugin.version.empty() ? "" : " ", plugin.version,
                  plugin.summary.empty() ? "" : ": ", plugin.summary);
  return fmt::format("{}\n{}\n\nVariants:\n{}{}{}", join(wrap(printable(title), 100), "\n"),
                     printable(plugin.users_path()), two_columns(variants),
                     params.empty() ? "" : "\nParameters:\n", two_columns(params));
}

std::string overview(const std::vector<plugins::PluginInfo>& plugins) {
  std::map<std::string, Rows> by_folder;
  for (const plugins::PluginInfo& plugin : plugins) {
    by_folder[plugin.path.substr(0, plugin.path.rfind('/'))].emplace_back(plugin.name,
                                                                          plugin.summary);
  }
  std::vector<std::string> parts;
  parts.reserve(by_folder.size());
  for (const auto& [folder, rows] : by_folder)
    parts.push_back(printable(folder) + ":\n" + two_columns(rows));
  return join(parts, "\n");
}

Exit list(const Arguments& arguments) {
  runner::WorkerPool workers;
  runner::Catalog catalog(arguments.values("plugin-dir"), warn, workers);
  if (!arguments.operands.empty()) {
    print(details(find_or_build(catalog, arguments.operands[0])));
  } else if (const auto all = catalog.all(); all.empty()) {
    warn("no plugin was found; put one in ./plugins, or give --plugin-dir");
  } else {
    print(overview(all));
  }
  return Exit::ok;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .operands = "[PLUGIN]",
          .max_operands = 1,
          .completion = {Completion::Kind::plugins},
          .summary = "List the plugins, or one plugin's variants and parameters.",
          .details =
              "PLUGIN is a name, or a plugin's file or source. For one plugin it also shows each "
              "variant's tunables, and each parameter's range and default.",
          .options = {plugin_dir_option()},
          .examples = {"gpuhost list", "gpuhost list gemv", "gpuhost list ./saxpy.so"},
          .run = list};
}

}  // namespace gpuhost::cli
