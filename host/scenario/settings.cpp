#include "scenario/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/strings.hpp"
#include "scenario/fields.hpp"
#include "scenario/keys.hpp"
#include "scenario/spaces.hpp"

namespace gpuhost::scenario {
namespace {

constexpr std::string_view measure_prefix = "measure.";

std::string_view without_prefix(std::string_view key) {
  return key.starts_with(measure_prefix) ? key.substr(measure_prefix.size()) : key;
}

// At each comma, but for those within the brackets of a tuple, a list or a template.
std::vector<std::string> split_values(std::string_view text) {
  std::vector<std::string> values(1);
  int depth = 0;
  for (const char c : text) {
    if (std::string_view("([<").find(c) != std::string_view::npos) ++depth;
    if (std::string_view(")]>").find(c) != std::string_view::npos) --depth;
    if (c == ',' && depth <= 0) {
      values.emplace_back();
    } else {
      values.back() += c;
    }
  }
  return depth == 0 ? values : split(text, ',');
}

// What the file would hold. Numbers are read from text there too, so only booleans need a type.
Node as_node(const Setting& setting, bool boolean) {
  Node list{.kind = Node::Kind::list, .key = std::string(without_prefix(setting.key))};
  for (const std::string& text : setting.values) {
    Node element{.key = list.key, .value = text};
    if (boolean && (text == "true" || text == "false")) element.value = text == "true";
    list.children.push_back(std::move(element));
  }
  return list.children.size() == 1 ? list.children[0] : list;
}

void set_param(const Setting& setting, const plugins::ParamInfo& param, Grid& grid,
               Problems& problems) {
  Axis axis{.name = param.name};
  problems.attempt([&] {
    SweepAllowance none{0};
    const Node node = as_node(setting, std::holds_alternative<bool>(param.fallback));
    axis.values = read_values(node, param, none, problems);
  });
  if (axis.values.size() < setting.values.size()) {
    axis.values.assign(setting.values.begin(), setting.values.end());
  }
  problems.attempt([&] { replace_values(grid, axis); });
}

bool is_tuned(const Draft& draft, const std::string& name) {
  return std::ranges::count(tunable_names(draft), name) != 0;
}

}  // namespace

std::vector<Setting> parse_settings(const std::vector<std::string>& words, Problems& problems) {
  std::vector<Setting> settings;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    Setting setting{.origin = "--set " + word, .key = word.substr(0, equals)};
    problems.enter(setting.origin);
    if (equals == 0 || equals == std::string::npos) {
      problems.add({}, "write it as KEY=VALUE, as in --set n=1Mi");
    } else if (std::ranges::find(settings, setting.key, &Setting::key) != settings.end()) {
      problems.add({}, in_quotes(setting.key) + " is set twice; separate its values with commas");
    } else {
      setting.values = split_values(std::string_view(word).substr(equals + 1));
      settings.push_back(std::move(setting));
    }
  }
  return settings;
}

void set_params(const std::vector<Setting>& settings, Draft& draft, Problems& problems) {
  for (const Setting& setting : settings) {
    const plugins::ParamInfo* param = find_param(draft.bench.plugin, setting.key);
    problems.enter(setting.origin);
    if (param != nullptr) {
      set_param(setting, *param, draft.grid, problems);
    } else if (is_tuned(draft, setting.key)) {
      SweepAllowance none{0};
      problems.attempt([&] { narrow_tunable(as_node(setting, false), draft, none, problems); });
      draft.swept_tunables.push_back(setting.key);
    }
  }
}

void set_measure(const std::vector<Setting>& settings, Draft& draft, Problems& problems) {
  problems.enter("--set");
  Node measure{.kind = Node::Kind::table};
  for (const Setting& setting : settings) {
    const std::string_view key = without_prefix(setting.key);
    if (!holds(measure_keys, key) || find_param(draft.bench.plugin, setting.key) != nullptr ||
        is_tuned(draft, setting.key))
      continue;
    if (measure.find(key) != nullptr) problems.add({}, in_quotes(key) + " is set twice");
    measure.children.push_back(as_node(setting, false));
  }
  // As one table, so that min_samples and max_samples are checked against each other.
  draft.measure = read_measure(measure, draft.measure, problems);
}

void check_settings_used(const std::vector<Setting>& settings, const std::vector<Draft>& drafts,
                         Problems& problems) {
  std::set<std::string> names(measure_keys.begin(), measure_keys.end());
  for (const Draft& draft : drafts) {
    for (const plugins::ParamInfo& param : draft.bench.plugin.params) names.insert(param.name);
    for (const std::string& name : tunable_names(draft)) names.insert(name);
  }
  for (const Setting& setting : settings) {
    const std::string_view key = without_prefix(setting.key);
    if (names.contains(setting.key) || holds(measure_keys, key)) continue;
    problems.enter(setting.origin);
    if (key.size() < setting.key.size()) {
      problems.add({}, fmt::format("[measure] has no key {}{}", in_quotes(key),
                                   suggestion(key, as_strings(measure_keys))));
    } else {
      problems.add({}, fmt::format("no bench to be run has a parameter or [measure] key {}{}",
                                   in_quotes(key), suggestion(key, {names.begin(), names.end()})));
    }
  }
}

}  // namespace gpuhost::scenario
