#include "scenario/spaces.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/strings.hpp"
#include "core/units.hpp"
#include "scenario/fields.hpp"
#include "tuning/space.hpp"

namespace gpuhost::scenario {
namespace {

Tunable* find_tunable(plugins::VariantInfo& variant, const std::string& name) {
  const auto found = std::ranges::find(variant.tunables, name, &Tunable::name);
  return found == variant.tunables.end() ? nullptr : &*found;
}

// All that the running variants declare for the tunable that `node` names.
std::vector<Value> declared_values(const Node& node, Draft& draft) {
  std::vector<Value> declared;
  for (const std::uint32_t variant : draft.variants) {
    const Tunable* tunable = find_tunable(draft.bench.plugin.variants[variant], node.key);
    if (tunable == nullptr) continue;
    for (const Value& value : tunable->values) {
      if (std::ranges::count(declared, value) == 0) declared.push_back(value);
    }
  }
  if (!declared.empty()) return declared;
  throw ScenarioError(node.key_at,
                      fmt::format("no variant of this bench tunes {}{}", in_quotes(node.key),
                                  suggestion(node.key, tunable_names(draft))));
}

// "(64,32)" is the tuple that Python shows as "(64, 32)".
std::string spelt_as_declared(const std::string& text, const std::vector<std::string>& declared) {
  const auto unspaced = [](const std::string& one) { return replace_all(one, " ", ""); };
  const auto found = std::ranges::find(declared, unspaced(text), unspaced);
  return found == declared.end() || std::ranges::count(declared, text) != 0 ? text : *found;
}

std::vector<Value> read_declared(Node node, const std::vector<Value>& declared,
                                 SweepAllowance& allowance, Problems& problems) {
  std::vector<std::string> shown(declared.size());
  std::ranges::transform(declared, shown.begin(), show_value);
  if (std::holds_alternative<bool>(declared[0]) ||
      std::holds_alternative<std::string>(declared[0])) {
    // --set gives text, and Python's objects are known by theirs.
    node.value = spelt_as_declared(show_value(node.value), shown);
    for (Node& element : node.children)
      element.value = spelt_as_declared(show_value(element.value), shown);
    std::vector<Value> values;
    for (const std::size_t index : read_choices(node, shown, problems))
      values.push_back(declared[index]);
    return values;
  }
  std::vector<Value> values =
      read_values(node, any_value_like(node.key, declared[0]), allowance, problems);
  for (const Value& value : values) {
    if (std::ranges::count(declared, value) != 0) continue;
    throw ScenarioError(node.at, fmt::format("{} can only be narrowed, and {} is not among {}",
                                             node.key, show_value(value), join(shown, ", ")));
  }
  return values;
}

// It goes to each tuned variant that knows all its names.
void add_rule(const Node& node, Draft& draft) {
  std::optional<ScenarioError> refusal;
  bool added = false;
  for (const std::uint32_t index : draft.variants) {
    plugins::VariantInfo& variant = draft.bench.plugin.variants[index];
    if (variant.tunables.empty()) continue;
    try {
      const auto scope =
          tuning::with_first_values(with_defaults(draft.bench.plugin), variant.tunables);
      variant.rules.push_back(read_expression(node, scope).text());
      added = true;
    } catch (const ScenarioError& mistake) {
      if (!refusal) refusal = mistake;
    }
  }
  if (added || draft.variants.empty()) return;
  if (refusal) throw ScenarioError(*refusal);
  refuse(node, "narrows nothing, since no variant of this bench has values to tune");
}

}  // namespace

std::vector<std::string> tunable_names(const Draft& draft) {
  std::vector<std::string> names;
  for (const std::uint32_t variant : draft.variants) {
    for (const Tunable& tunable : draft.bench.plugin.variants[variant].tunables) {
      if (std::ranges::count(names, tunable.name) == 0) names.push_back(tunable.name);
    }
  }
  return names;
}

void narrow_tunable(const Node& node, Draft& draft, SweepAllowance& allowance, Problems& problems) {
  const std::vector<Value> wanted =
      read_declared(node, declared_values(node, draft), allowance, problems);
  if (wanted.empty()) return;  // its mistakes are reported
  std::erase_if(draft.variants, [&](std::uint32_t index) {
    plugins::VariantInfo& variant = draft.bench.plugin.variants[index];
    Tunable* tunable = find_tunable(variant, node.key);
    if (tunable == nullptr) return false;
    std::vector<Value> kept = wanted;
    std::erase_if(kept,
                  [&](const Value& one) { return std::ranges::count(tunable->values, one) == 0; });
    if (kept.empty()) {
      problems.warn(node.at,
                    fmt::format("{} has no such {}, and is left out", variant.name, node.key));
      return true;
    }
    tunable->values = std::move(kept);
    return false;
  });
}

void read_space_keys(const Node& table, Draft& draft, SweepAllowance& allowance,
                     Problems& problems) {
  read_key(table, "tune", problems, [&](const Node& tune) {
    for (const Node& entry : read_table(tune)) {
      if (!draft.variants.empty())
        problems.attempt([&] { narrow_tunable(entry, draft, allowance, problems); });
    }
  });
  read_key(table, "where", problems, [&](const Node& rules) {
    for (const Node& rule : read_list(rules)) problems.attempt([&] { add_rule(rule, draft); });
  });
}

tuning::Expression read_expression(const Node& node, const std::vector<Param>& scope) {
  try {
    return {
        node.get<std::string>() != nullptr ? read_text(node) : std::to_string(read_integer(node)),
        scope};
  } catch (const tuning::ExpressionError& error) {
    refuse(node, error.what());
  }
}

}  // namespace gpuhost::scenario
