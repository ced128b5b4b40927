#include "scenario/grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/case_id.hpp"
#include "scenario/fields.hpp"

namespace gpuhost::scenario {
namespace {

// Equal for points that set the same values, in whatever order.
std::string identity(Point point) {
  std::ranges::sort(point, {}, &Param::name);
  return configuration_name(point);
}

const plugins::ParamInfo& param_for(const Node& entry, const plugins::PluginInfo& plugin) {
  if (const plugins::ParamInfo* param = find_param(plugin, entry.key)) return *param;
  std::vector<std::string> names;
  names.reserve(plugin.params.size());
  for (const plugins::ParamInfo& param : plugin.params) names.push_back(param.name);
  const std::string advice = key_advice(entry.key, names);
  throw ScenarioError(entry.key_at,
                      fmt::format("{} has no parameter {}{}", plugin.name, in_quotes(entry.key),
                                  advice.empty() && names.empty() ? "; it takes none" : advice));
}

Point read_point(const Node& table, const plugins::PluginInfo& plugin, Problems& problems) {
  if (read_table(table).empty()) throw ScenarioError(table.at, "this point sets no parameter");
  Point point;
  for (const Node& entry : table.children) {
    problems.attempt([&] {
      const plugins::ParamInfo& param = param_for(entry, plugin);
      if (entry.kind == Node::Kind::list || entry.kind == Node::Kind::table) {
        refuse(entry, "takes one value in a point; lists and sweeps go under [bench.params]");
      }
      Value value = read_value(entry, param);
      point.push_back({param.name, std::move(value)});
    });
  }
  return point;
}

std::vector<Point> read_points(const Node& list, const plugins::PluginInfo& plugin,
                               Problems& problems) {
  std::vector<Point> points;
  std::unordered_map<std::string, std::uint32_t> lines;
  for (const Node& table : read_tables(list, "bench.points")) {
    problems.attempt([&] {
      points.push_back(read_point(table, plugin, problems));
      if (points.back().size() < table.children.size()) return;  // its mistake is reported
      const auto [first, is_new] = lines.emplace(identity(points.back()), table.at.line);
      if (is_new) return;
      throw ScenarioError(table.at,
                          fmt::format("this point repeats the one on line {}", first->second));
    });
  }
  return points;
}

bool sets(const std::vector<Point>& points, const std::string& name) {
  return std::ranges::any_of(points, [&](const Point& point) {
    return std::ranges::find(point, name, &Param::name) != point.end();
  });
}

Point with_value(Point point, const std::string& name, const Value& value) {
  const auto found = std::ranges::find(point, name, &Param::name);
  if (found == point.end()) {
    point.push_back({name, value});
  } else {
    found->value = value;
  }
  return point;
}

std::vector<Point> replace_in_points(const std::vector<Point>& points, const Axis& axis) {
  std::vector<const Point*> distinct;
  std::unordered_set<std::string> seen;
  for (const Point& point : points) {
    if (seen.insert(identity(with_value(point, axis.name, false))).second) {
      distinct.push_back(&point);
    }
  }
  if (distinct.size() * axis.values.size() > max_cases) {
    throw ScenarioError({},
                        fmt::format("this takes the run over the limit of {} cases", max_cases));
  }
  std::vector<Point> replaced;
  for (const Point* point : distinct) {
    for (const Value& value : axis.values) replaced.push_back(with_value(*point, axis.name, value));
  }
  return replaced;
}

}  // namespace

const plugins::ParamInfo* find_param(const plugins::PluginInfo& plugin, std::string_view name) {
  const auto found = std::ranges::find(plugin.params, name, &plugins::ParamInfo::name);
  return found == plugin.params.end() ? nullptr : &*found;
}

Grid read_grid(const Node& bench, const plugins::PluginInfo& plugin, SweepAllowance& allowance,
               Problems& problems) {
  Grid grid;
  read_key(bench, "points", problems,
           [&](const Node& list) { grid.points = read_points(list, plugin, problems); });
  read_key(bench, "params", problems, [&](const Node& table) {
    for (const Node& entry : read_table(table)) {
      problems.attempt([&] {
        const plugins::ParamInfo& param = param_for(entry, plugin);
        if (sets(grid.points, param.name)) {
          problems.add(entry.key_at, param.name + " is set by both points and params; keep one");
        }
        std::vector<Value> values = read_values(entry, param, allowance, problems);
        grid.axes.push_back({param.name, std::move(values)});
      });
    }
  });
  return grid;
}

void replace_values(Grid& grid, const Axis& replacement) {
  const auto axis = std::ranges::find(grid.axes, replacement.name, &Axis::name);
  if (axis != grid.axes.end()) {
    *axis = replacement;
  } else if (sets(grid.points, replacement.name)) {
    grid.points = replace_in_points(grid.points, replacement);
  } else {
    grid.axes.push_back(replacement);
  }
}

double count_combinations(const Grid& grid) {
  auto count = static_cast<double>(grid.points.size());
  for (const Axis& axis : grid.axes) count *= static_cast<double>(axis.values.size());
  return count;
}

}  // namespace gpuhost::scenario
