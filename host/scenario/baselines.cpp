#include "scenario/baselines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "core/case_id.hpp"
#include "core/strings.hpp"
#include "scenario/grid.hpp"

namespace gpuhost::scenario {
namespace {

// A plan's cases are sorted by bench.
auto cases_of(const Plan& plan, std::size_t bench) {
  return std::ranges::equal_range(plan.cases, bench, {},
                                  [](const Case& one) { return std::size_t{one.bench}; });
}

// Empty if the baseline matches some case.
std::string why_unmatched(const Plan& plan, std::size_t index,
                          const std::vector<std::set<std::string>>& set_by) {
  const Bench& bench = plan.benches[index];
  const auto holder = std::ranges::find_if(plan.benches, [&](const Bench& one) {
    return one.record.name == bench.record.baseline_holder();
  });
  const auto is_baseline = [&](const Case& one) {
    return holder->plugin.variants[one.variant].name == bench.record.baseline;
  };
  const std::size_t place = holder - plan.benches.begin();
  if (std::ranges::none_of(cases_of(plan, place), is_baseline)) return "the filter leaves it out";
  if (place == index) return "";

  std::set<std::string> names = set_by[index];
  names.insert(set_by[place].begin(), set_by[place].end());
  std::erase_if(names, [&](const std::string& name) {
    return find_param(bench.plugin, name) == nullptr || find_param(holder->plugin, name) == nullptr;
  });
  std::unordered_set<std::string> points;
  for (const Case& one : cases_of(plan, place)) {
    if (is_baseline(one)) points.insert(point_among(plan, one, names));
  }
  const auto matches = [&](const Case& one) {
    return points.contains(point_among(plan, one, names));
  };
  if (std::ranges::any_of(cases_of(plan, index), matches)) return "";
  std::vector<std::string> keys(names.begin(), names.end());
  keys.emplace_back("cache");
  return fmt::format("give both the same {} and timer", join(keys, ", "));
}

}  // namespace

std::string point_among(const Plan& plan, const Case& planned, const std::set<std::string>& names) {
  std::vector<Param> params;
  for (const std::string& name : names) {
    if (const auto set = std::ranges::find(planned.params, name, &Param::name);
        set != planned.params.end()) {
      params.push_back(*set);
    } else if (const plugins::ParamInfo* known =
                   find_param(plan.benches[planned.bench].plugin, name)) {
      params.push_back({name, known->fallback});
    }
  }
  return point_name(params, planned.cache, planned.timer);
}

std::vector<std::set<std::string>> parameters_set(const Plan& plan) {
  std::vector<std::set<std::string>> names(plan.benches.size());
  for (const Case& planned : plan.cases) {
    for (const Param& param : planned.params) names[planned.bench].insert(param.name);
  }
  return names;
}

std::vector<std::string> unmatched_baselines(const Plan& plan) {
  const std::vector<std::set<std::string>> set_by = parameters_set(plan);
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < plan.benches.size(); ++i) {
    const BenchRecord& bench = plan.benches[i].record;
    const std::string cause = bench.baseline.empty() ? "" : why_unmatched(plan, i, set_by);
    if (cause.empty()) continue;
    warnings.push_back(
        fmt::format("the baseline {}{} matches no case of {}, so there are no speed-ups; {}",
                    bench.baseline_bench.empty() ? "" : bench.baseline_bench + "/", bench.baseline,
                    bench.name, cause));
  }
  return warnings;
}

}  // namespace gpuhost::scenario
