#include "scenario/reader.hpp"

#include <fmt/core.h>

#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "plugins/file_kinds.hpp"
#include "scenario/fields.hpp"
#include "scenario/keys.hpp"
#include "scenario/source.hpp"
#include "scenario/spaces.hpp"
#include "scenario/variants.hpp"

namespace gpuhost::scenario {
namespace {

namespace fs = std::filesystem;

const std::string& read_nonempty(const Node& node) {
  if (read_text(node).empty()) refuse(node, "is empty");
  return read_text(node);
}

std::string read_path(const Node& node, const fs::path& folder) {
  const fs::path path = folder / read_nonempty(node);
  std::error_code error;
  const fs::path tidy = fs::weakly_canonical(path, error);
  return error ? path : tidy;
}

const std::string& read_name(const Node& node) {
  const std::string& name = read_nonempty(node);
  if (name.find('/') != std::string::npos) refuse(node, "holds a /, which divides a case's id");
  if (printable(name) != name) refuse(node, "holds a control character");
  if (name.size() > max_text_bytes) {
    refuse(node, fmt::format("is longer than the limit of {} bytes", max_text_bytes));
  }
  return name;
}

}  // namespace

FileRecord Reader::read_file(const std::string& path) {
  FileRecord record{.name = path == "-" ? "stdin" : fs::path(path).stem().string(), .path = path};
  problems_.enter(path == "-" ? "<stdin>" : path);
  plugins_.clear();
  const bool read_through = problems_.attempt([&] {
    if (plugins::is_plugin_file(path)) {
      record.hash = hash_text(record.name);
      const Node bench{.kind = Node::Kind::table, .children = {{.key = "plugin", .value = path}}};
      return read_bench(bench, {.folder = fs::current_path()});
    }
    const Source source = read_source(path, "scenario");
    record.hash = source.hash;
    read_document(parse_document(source.text), {.folder = source.folder}, record);
  });
  if (!read_through) knows_all_plugins_ = false;
  return record;
}

void Reader::read_document(const Node& root, Context context, FileRecord& record) {
  check_format(root, scenario_format, problems_);
  check_keys(root, scenario_keys, "a scenario", problems_);
  read_key(root, "title", problems_, [&](const Node& node) {
    if (!read_text(node).empty()) record.name = read_text(node);
  });
  read_key(root, "plugin_dirs", problems_, [&](const Node& node) {
    for (const Node& element : read_list(node)) {
      problems_.attempt([&] { context.plugin_dirs.push_back(read_path(element, context.folder)); });
    }
  });
  read_key(root, "measure", problems_,
           [&](const Node& node) { context.measure = read_measure(node, {}, problems_); });
  read_key(root, "report", problems_, [&](const Node& node) {
    context.display = read_display(node, {}, finding_codes_, problems_);
  });

  const Node* benches = root.find("bench");
  if (benches == nullptr) {
    throw ScenarioError({1, 1},
                        "the scenario has nothing to run; add a [[bench]] that names a plugin");
  }
  const std::span<const Node> tables = read_tables(*benches, "bench");
  if (drafts_.size() + tables.size() > max_benches) {
    throw ScenarioError(tables[max_benches - drafts_.size()].at,
                        fmt::format("over the limit of {} benches in a run", max_benches));
  }
  for (const Node& table : tables) problems_.attempt([&] { read_bench(table, context); });
}

void Reader::read_bench(const Node& table, const Context& context) {
  read_table(table);
  Draft draft{.origin = problems_.origin(), .at = table.at, .measure = context.measure};
  Bench& bench = draft.bench;
  bench.folder = context.folder;
  if (table.find("plugin") == nullptr) {
    problems_.add(table.at,
                  R"(this bench names no plugin; add plugin = "NAME" (see gpuhost list))");
  }
  read_key(table, "plugin", problems_,
           [&](const Node& node) { bench.plugin = read_plugin(node, context); });
  bench.record.plugin = bench.plugin.name;
  check_bench_keys(table, bench.plugin);
  problems_.attempt([&] { name_bench(table, draft); });
  read_key(table, "note", problems_,
           [&](const Node& node) { bench.record.note = read_text(node); });
  read_key(table, "measure", problems_, [&](const Node& node) {
    draft.measure = read_measure(node, context.measure, problems_);
  });
  read_key(table, "bounds", problems_,
           [&](const Node& node) { bench.bounds = read_bounds(node, problems_); });
  Display display = context.display;
  read_key(table, "report", problems_, [&](const Node& node) {
    display = read_display(node, display, finding_codes_, problems_);
  });
  if (display.lessons || display.kernels || !display.muted.empty()) bench.record.display = display;
  if (bench.plugin.name.empty()) {
    knows_all_plugins_ = false;
  } else {
    read_variant_keys(table, draft, drafts_, problems_);
    draft.grid = read_grid(table, bench.plugin, allowance_, problems_);
    read_space_keys(table, draft, allowance_, problems_);
  }
  drafts_.push_back(std::move(draft));
}

void Reader::check_bench_keys(const Node& table, const plugins::PluginInfo& plugin) {
  const auto advice = [&](std::string_view key, const std::vector<std::string>& valid) {
    return find_param(plugin, key) != nullptr ? "; parameters belong under [bench.params]"
                                              : key_advice(key, valid);
  };
  check_keys(table, bench_keys, "[[bench]]", problems_, advice);
}

const plugins::PluginInfo& Reader::read_plugin(const Node& node, const Context& context) {
  std::string name = read_nonempty(node);
  if (name.find('/') != std::string::npos || plugins::is_plugin_file(name)) {
    name = read_path(node, context.folder);
  }
  const auto [entry, is_new] = plugins_.try_emplace(name);
  try {
    if (is_new) entry->second = find_plugin_(name, context.plugin_dirs);
  } catch (const LocatedError&) {
    throw;  // the mistakes are in a kernel file, and name their own places
  } catch (const InputError& error) {
    entry->second = std::string(error.what());
  }
  if (const auto* cause = std::get_if<std::string>(&entry->second))
    throw ScenarioError(node.at, *cause);
  return std::get<plugins::PluginInfo>(entry->second);
}

void Reader::name_bench(const Node& table, Draft& draft) {
  const Node* given = table.find("name");
  std::string& name = draft.bench.record.name;
  name = given != nullptr ? read_name(*given) : draft.bench.plugin.name;
  if (name.empty()) return;
  const Position at = given != nullptr ? given->at : table.at;
  const auto [first, is_new] = places_.emplace(name, problems_.place(at));
  if (is_new) return;
  throw ScenarioError(at,
                      fmt::format("duplicate bench name {}, first used at {}; give each bench of a "
                                  "run its own name",
                                  in_quotes(name), first->second));
}

}  // namespace gpuhost::scenario
