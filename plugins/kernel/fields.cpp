#include "kernel/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "scenario/quantity.hpp"
#include "scenario/spaces.hpp"

namespace gpuhost::kernel {

using scenario::in_quotes, scenario::read_list, scenario::refuse, scenario::ScenarioError;

void require_keys(const Node& table, const std::string& owner, Keys keys, Keys needed,
                  Problems& problems) {
  scenario::check_keys(table, keys, owner, problems, suggestion);
  for (const std::string_view key : needed) {
    if (table.find(key) == nullptr)
      problems.add(table.at, fmt::format("{} needs the key {}", owner, in_quotes(key)));
  }
}

void read_elements(const Node& table, const char* key, Problems& problems,
                   const std::function<void(const Node&)>& read) {
  scenario::read_key(table, key, problems, [&](const Node& node) {
    if (node.kind == Node::Kind::list && node.children.empty()) return;
    for (const Node& element : read_list(node)) problems.attempt([&] { read(element); });
  });
}

void read_entries(const Node& table, const char* key, Problems& problems,
                  const std::function<void(const Node&)>& read) {
  scenario::read_key(table, key, problems, [&](const Node& node) {
    for (const Node& entry : scenario::read_table(node)) problems.attempt([&] { read(entry); });
  });
}

void require_name(const std::string& name, scenario::Position at) {
  if (plugins::is_name(name)) return;
  throw ScenarioError(at,
                      fmt::format("{} cannot be a name: use up to {} letters, digits, '_' and '-'",
                                  in_quotes(name), plugins::longest_name));
}

void require_identifier(const std::string& name, scenario::Position at) {
  if (plugins::is_name(name) && std::isdigit(name[0]) == 0 && name.find('-') == std::string::npos)
    return;
  throw ScenarioError(
      at,
      fmt::format("{} cannot be a name: use up to {} letters, digits and '_', with no digit first",
                  in_quotes(name), plugins::longest_name));
}

void require_free_name(const Node& entry, const Scope& scope) {
  require_identifier(entry.key, entry.key_at);
  if (plugins::is_reserved_name(entry.key))
    throw ScenarioError(entry.key_at, entry.key + " is a name that case ids use; choose another");
  if (std::ranges::count(scope, entry.key, &Param::name) != 0)
    throw ScenarioError(entry.key_at, entry.key + " is a parameter, so it cannot be tuned");
}

Value example_of(const Node& node) {
  const std::span<const Node> values = read_list(node);
  const auto is_real = [](const Node& one) { return one.get<double>() != nullptr; };
  if (std::ranges::any_of(values, is_real)) return 0.0;
  if (values[0].get<bool>() != nullptr) return false;
  const auto* text = values[0].get<std::string>();
  try {
    return text != nullptr ? scenario::parse_size(*text) : 0;
  } catch (const InputError&) {
    return *text;
  }
}

const ElementType& read_type(const Node& node) {
  std::vector<std::string> names;
  for (const ElementType& type : element_types) names.emplace_back(type.name);
  return element_types[scenario::read_choice(node, names)];
}

std::vector<tuning::Expression> read_extents(const Node& node, std::size_t most,
                                             const Scope& scope) {
  std::vector<tuning::Expression> extents;
  for (const Node& extent : scenario::read_list(node))
    extents.push_back(scenario::read_expression(extent, scope));
  if (extents.size() > most) refuse(node, fmt::format("has more than {} extents", most));
  return extents;
}

}  // namespace gpuhost::kernel
