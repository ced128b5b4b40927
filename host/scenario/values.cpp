#include "scenario/values.hpp"

#include <fmt/core.h>

#include <limits>
#include <unordered_set>

#include "core/units.hpp"
#include "scenario/fields.hpp"
#include "scenario/keys.hpp"
#include "scenario/sweep.hpp"

namespace gpuhost::scenario {
namespace {

Value read_typed(const Node& node, const plugins::ParamInfo& param) {
  if (std::holds_alternative<std::int64_t>(param.fallback)) return read_integer(node);
  if (std::holds_alternative<double>(param.fallback)) return read_real(node);
  if (std::holds_alternative<bool>(param.fallback)) return read_boolean(node);
  if (!param.choices.empty()) return param.choices[read_choice(node, param.choices)];
  if (read_text(node).size() > max_text_bytes) {
    refuse(node, fmt::format("is longer than the limit of {} bytes", max_text_bytes));
  }
  return node.value;
}

bool is_numeric(const plugins::ParamInfo& param) {
  return std::holds_alternative<std::int64_t>(param.fallback) ||
         std::holds_alternative<double>(param.fallback);
}

// Empty if a part of it was reported as bad.
std::optional<Sweep> read_sweep(const Node& table, const plugins::ParamInfo& param,
                                Problems& problems) {
  if (!is_numeric(param)) refuse(table, "is not a number, so it cannot be swept; give a list");
  check_keys(table, sweep_keys, "a sweep", problems);
  const bool multiplies = table.find("times") != nullptr;
  if (table.find("from") == nullptr || table.find("to") == nullptr ||
      multiplies == (table.find("step") != nullptr)) {
    refuse(table, "is a sweep, so it needs from, to, and either times or step");
  }
  std::optional<Value> from, to, stride;
  read_key(table, "from", problems, [&](const Node& node) { from = read_value(node, param); });
  read_key(table, "to", problems, [&](const Node& node) { to = read_value(node, param); });
  read_key(table, "times", problems, [&](const Node& node) {
    if (read_real(node) <= 1) refuse(node, "is out of range; it must be more than 1");
    stride = read_real(node);
  });
  read_key(table, "step", problems, [&](const Node& node) {
    const Value step = read_typed(node, param);
    if (read_real(node) <= 0) refuse(node, "is out of range; it must be more than zero");
    stride = step;
  });
  if (!from || !to || !stride) return std::nullopt;
  if (*to < *from) refuse(*table.find("to"), "is less than from; a sweep goes upwards");
  if (multiplies && read_real(*table.find("from")) <= 0) {
    refuse(*table.find("from"), "must be more than zero to be multiplied");
  }
  return Sweep{*from, *to, *stride, multiplies};
}

std::vector<Value> read_element(const Node& node, const plugins::ParamInfo& param,
                                SweepAllowance& allowance, Problems& problems) {
  if (node.kind != Node::Kind::table) return {read_value(node, param)};
  const std::optional<Sweep> sweep = read_sweep(node, param, problems);
  if (!sweep) return {};
  const double length = sweep_length(*sweep);
  if (!(length <= static_cast<double>(std::min(max_cases, allowance.values)))) {
    refuse(node,
           fmt::format("sweeps {:.10g} values, which takes the run over the limit of {} cases",
                       length, max_cases));
  }
  allowance.values -= static_cast<std::size_t>(length);
  return sweep_values(*sweep);
}

}  // namespace

plugins::ParamInfo any_value_like(const std::string& name, const Value& example) {
  constexpr double largest = std::numeric_limits<double>::max();
  if (std::holds_alternative<double>(example)) return {name, "", example, -largest, largest};
  return {name, "", example, INT64_MIN, INT64_MAX};
}

Value read_value(const Node& node, const plugins::ParamInfo& param) {
  Value value = read_typed(node, param);
  if (is_numeric(param) && (value < param.min || value > param.max)) {
    refuse(node, fmt::format("is out of range; {} must be from {} to {}", param.name,
                             show_value(param.min), show_value(param.max)));
  }
  return value;
}

std::vector<Value> read_values(const Node& node, const plugins::ParamInfo& param,
                               SweepAllowance& allowance, Problems& problems) {
  const std::span<const Node> elements = read_list(node);
  if (elements.size() == 1) return read_element(elements[0], param, allowance, problems);
  std::vector<Value> values;
  std::unordered_set<Value> seen;
  for (const Node& element : elements) {
    problems.attempt([&] {
      for (Value& value : read_element(element, param, allowance, problems)) {
        if (!seen.insert(value).second) {
          throw ScenarioError(element.at, fmt::format("{} lists the value {} twice", param.name,
                                                      in_quotes(show_value(value))));
        }
        values.push_back(std::move(value));
      }
    });
  }
  return values;
}

}  // namespace gpuhost::scenario
