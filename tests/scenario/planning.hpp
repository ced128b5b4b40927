// Plans scenarios against plugins that exist only as descriptors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "scenario/plan.hpp"
#include "support/places.hpp"

namespace testing {

using Strings = std::vector<std::string>;

inline gpuhost::plugins::ParamInfo integer_param(const char* name, std::int64_t min,
                                                 std::int64_t max) {
  return {.name = name, .fallback = max, .min = min, .max = max};
}

inline gpuhost::plugins::PluginInfo fake_plugin(const std::string& name,
                                                const Strings& /*folders*/) {
  if (name == "sum" || name.ends_with("sum.so")) {
    return {.name = "sum",
            .path = name,
            .variants = {{.name = "racy", .faulty = true}, {.name = "fast"}, {.name = "plain"}},
            .params = {integer_param("n", 1, std::int64_t{1} << 40),
                       {.name = "type", .fallback = "f32", .choices = {"f32", "f64", "i32"}}}};
  }
  if (name == "grid") {
    return {.name = "grid",
            .variants = {{.name = "v"}},
            .params = {integer_param("rows", 1, 1'000'000),
                       integer_param("cols", 1, 1'000'000),
                       integer_param("offset", INT64_MIN, INT64_MAX),
                       integer_param("budget", 0, 100),
                       {.name = "alpha", .fallback = 1.0, .min = -1e9, .max = 1e9},
                       {.name = "flag", .fallback = false},
                       {.name = "label", .fallback = ""},
                       {.name = "type", .fallback = "f32", .choices = {"f32", "f64"}}}};
  }
  if (name == "broken") return {.name = "broken", .variants = {{.name = "v", .faulty = true}}};
  throw gpuhost::InputError("no plugin is named " + name);
}

struct Flags {
  Strings set;
  std::optional<std::string> filter;
};

inline gpuhost::scenario::Plan plan_of(const std::string& text, const Flags& flags = {}) {
  const TempDir folder;
  return gpuhost::scenario::make_plan(
      {{folder.write("s.toml", text)}, flags.set, flags.filter, {"noisy", "few_blocks"}},
      fake_plugin);
}

inline Strings ids_of(const std::string& text, const Flags& flags = {}) {
  const gpuhost::scenario::Plan plan = plan_of(text, flags);
  Strings ids;
  ids.reserve(plan.cases.size());
  for (const gpuhost::scenario::Case& each : plan.cases) ids.push_back(each.id);
  return ids;
}

// The message, with the file called s.toml; or "accepted".
inline std::string refusal_of(const std::string& text, const Flags& flags = {}) {
  const TempDir folder;
  try {
    gpuhost::scenario::make_plan({{folder.write("s.toml", text)}, flags.set, flags.filter},
                                 fake_plugin);
  } catch (const gpuhost::InputError& error) {
    return gpuhost::replace_all(error.what(), folder.path().string() + "/", "");
  }
  return "accepted";
}

// Each has two lines, so that what follows starts on line 3.
inline constexpr const char* sum_bench = "[[bench]]\nplugin = 'sum'\n";
inline constexpr const char* grid_bench = "[[bench]]\nplugin = 'grid'\n";

inline std::string sum(const std::string& rest) { return sum_bench + rest; }
inline std::string grid(const std::string& rest) { return grid_bench + rest; }

}  // namespace testing
