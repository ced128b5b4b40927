#include "runner/shard.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>
#include <unordered_map>

#include "scenario/baselines.hpp"

namespace gpuhost::runner {
namespace {

// For each bench, the first of those that it is compared with; empty if it is compared with none.
std::map<std::string, std::string> families_of(const scenario::Plan& plan) {
  std::map<std::string, std::string> families;
  for (const scenario::Bench& bench : plan.benches) {
    const BenchRecord& record = bench.record;
    std::string family = record.baseline.empty() ? "" : record.name;
    if (!record.baseline_bench.empty()) {
      std::string& theirs = families[record.baseline_bench];
      if (theirs.empty()) theirs = record.baseline_bench;
      family = theirs;
    }
    families[record.name] = family;
  }
  return families;
}

// For each case, the number of the group that it must stay with.
std::vector<std::size_t> groups_of(const scenario::Plan& plan) {
  const auto families = families_of(plan);
  // A family's cases are matched on these parameters at least, which all its benches set.
  std::map<std::string, std::set<std::string>> shared;
  const std::vector<std::set<std::string>> set_by = scenario::parameters_set(plan);
  for (std::size_t i = 0; i < plan.benches.size(); ++i) {
    auto& names =
        shared.try_emplace(families.at(plan.benches[i].record.name), set_by[i]).first->second;
    std::erase_if(names, [&](const std::string& name) { return !set_by[i].contains(name); });
  }
  std::unordered_map<std::string, std::size_t> numbers;
  std::vector<std::size_t> groups;
  for (const scenario::Case& planned : plan.cases) {
    const std::string& family = families.at(plan.benches[planned.bench].record.name);
    const std::string key = family.empty()
                                ? "/" + planned.id
                                : family + scenario::point_among(plan, planned, shared.at(family));
    groups.push_back(numbers.emplace(key, numbers.size()).first->second);
  }
  return groups;
}

}  // namespace

// The largest first, each to the lightest shard (Graham, 1969). Equal ones go round in turn, so
// that every shard gets small and large points of a sweep.
std::vector<bool> deal(const std::vector<std::size_t>& sizes, Shard shard) {
  std::vector<std::size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t group) { return sizes[group]; });
  using Load = std::pair<std::size_t, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (int i = 0; i < shard.count && loads.size() < sizes.size(); ++i) loads.emplace(0, i);
  std::vector<bool> ours(sizes.size());
  for (const std::size_t group : order) {
    const auto [load, index] = loads.top();
    loads.pop();
    loads.emplace(load + sizes[group], index);
    ours[group] = index == shard.index;
  }
  return ours;
}

void keep_shard(scenario::Plan& plan, Shard shard) {
  if (shard.count == 1) return;
  const std::vector<std::size_t> groups = groups_of(plan);
  std::vector<std::size_t> sizes;
  for (const std::size_t group : groups) {
    sizes.resize(std::max(sizes.size(), group + 1));
    ++sizes[group];
  }
  const std::vector<bool> ours = deal(sizes, shard);

  std::vector<scenario::Case> kept;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (ours[groups[i]]) kept.push_back(std::move(plan.cases[i]));
  }
  plan.cases = std::move(kept);
}

}  // namespace gpuhost::runner
