#include "scenario/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "scenario/keys.hpp"
#include "scenario/quantity.hpp"

namespace gpuhost::scenario {
namespace {

std::string describe(const Node& node) {
  if (node.kind == Node::Kind::table) return "a table";
  if (node.kind == Node::Kind::list) return "a list";
  if (node.kind == Node::Kind::date) return "a date or time";
  const auto* text = node.get<std::string>();
  return text != nullptr ? in_quotes(*text) : show_value(node.value);
}

[[noreturn]] void wrong_type(const Node& node, std::string_view wanted) {
  throw ScenarioError(
      node.at, fmt::format("{} must be {}, not {}", printable(node.key), wanted, describe(node)));
}

// Numbers go through their shortest text, so that 1e6 and "1e6" are read by the same rules.
template <class Number>
Number read_quantity(const Node& node, Number (*parse)(std::string_view), std::string_view wanted) {
  if (node.kind != Node::Kind::scalar || node.get<bool>() != nullptr) wrong_type(node, wanted);
  try {
    return parse(show_value(node.value));
  } catch (const InputError& error) {
    refuse(node, error.what());
  }
}

}  // namespace

bool holds(Keys keys, std::string_view key) { return std::ranges::find(keys, key) != keys.end(); }

std::vector<std::string> as_strings(Keys keys) { return {keys.begin(), keys.end()}; }

void refuse(const Node& node, std::string_view cause) {
  const std::string value = node.kind == Node::Kind::scalar ? " = " + describe(node) : "";
  throw ScenarioError(node.at, fmt::format("{}{} {}", printable(node.key), value, cause));
}

const std::string& read_text(const Node& node) {
  const auto* text = node.get<std::string>();
  if (text == nullptr) wrong_type(node, "text in quotes");
  if (text->find('\0') != std::string::npos) refuse(node, "holds a zero byte");
  return *text;
}

bool read_boolean(const Node& node) {
  if (node.get<bool>() == nullptr) wrong_type(node, "true or false");
  return *node.get<bool>();
}

std::int64_t read_integer(const Node& node) {
  if (const auto* integer = node.get<std::int64_t>()) return *integer;
  const std::int64_t value = read_quantity(node, parse_size, "a whole number");
  if (const auto* real = node.get<double>(); real != nullptr && std::fabs(*real) >= 0x1p53) {
    refuse(node, "is too large to be exact in this form; put it in quotes");
  }
  return value;
}

std::int64_t read_integer(const Node& node, std::int64_t min, std::int64_t max) {
  const std::int64_t value = read_integer(node);
  if (value < min || value > max) {
    refuse(node, fmt::format("is out of range; it must be from {} to {}", min, max));
  }
  return value;
}

// Adding zero turns -0 into 0, so that equal values have one id.
double read_real(const Node& node) { return read_quantity(node, parse_real, "a number") + 0.0; }

double read_duration(const Node& node) {
  return read_quantity(node, parse_duration, R"(a duration such as "60s")");
}

double read_share(const Node& node) {
  const double share = read_quantity(node, parse_share, R"(a share such as "80%" or 0.8)");
  if (share < 0 || share > 1) {
    refuse(node, R"(is out of range; it must be from 0 to 1, or from "0%" to "100%")");
  }
  return share;
}

std::size_t read_choice(const Node& node, const std::vector<std::string>& choices) {
  const std::string& text = read_text(node);
  const auto found = std::ranges::find(choices, text);
  if (found == choices.end()) refuse(node, "is unknown" + suggestion(text, choices));
  return static_cast<std::size_t>(found - choices.begin());
}

std::span<const Node> read_list(const Node& node) {
  if (node.kind != Node::Kind::list) return {&node, 1};
  if (node.children.empty()) refuse(node, "is an empty list; give it a value, or remove it");
  return node.children;
}

std::span<const Node> read_tables(const Node& node, std::string_view name) {
  if (node.kind != Node::Kind::list) {
    wrong_type(node, fmt::format("a list of tables, each headed [[{}]]", name));
  }
  return read_list(node);
}

const std::vector<Node>& read_table(const Node& node) {
  if (node.kind != Node::Kind::table) wrong_type(node, "a table");
  return node.children;
}

std::vector<std::size_t> read_choices(const Node& node, const std::vector<std::string>& choices,
                                      Problems& problems) {
  std::vector<std::size_t> chosen;
  for (const Node& element : read_list(node)) {
    problems.attempt([&] {
      const std::size_t index = read_choice(element, choices);
      if (std::ranges::find(chosen, index) != chosen.end()) refuse(element, "is listed twice");
      chosen.push_back(index);
    });
  }
  return chosen;
}

std::string key_advice(std::string_view key, const std::vector<std::string>& valid) {
  if (holds(measure_keys, key)) return "; it belongs under [measure] or [bench.measure]";
  if (holds(bounds_keys, key)) return "; it belongs under [bench.bounds]";
  if (holds(bench_keys, key))
    return "; it belongs directly under [[bench]], above its other tables";
  if (holds(scenario_keys, key)) return "; it belongs at the top of the file, above every table";
  return suggestion(key, valid);
}

void check_keys(const Node& table, Keys keys, std::string_view owner, Problems& problems,
                const KeyAdvice& advice) {
  for (const Node& entry : read_table(table)) {
    if (holds(keys, entry.key)) continue;
    problems.add(entry.key_at, fmt::format("{} has no key {}{}", owner, in_quotes(entry.key),
                                           advice(entry.key, as_strings(keys))));
  }
}

void check_format(const Node& root, int newest, Problems& problems) {
  std::int64_t format = newest;
  read_key(root, "format", problems, [&](const Node& node) {
    format = read_integer(node);
    if (format < 1) refuse(node, "is out of range; the first format is 1");
  });
  if (format <= newest) return;
  refuse(*root.find("format"),
         fmt::format("needs a newer gpuhost; this one reads format {}", newest));
}

}  // namespace gpuhost::scenario
