#include "runner/shard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <map>
#include <numeric>
#include <queue>
#include <unordered_map>

#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "scenario/baselines.hpp"

namespace gpuhost::runner {
namespace {

std::optional<int> whole_number(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < 0) return std::nullopt;
  return value;
}

std::optional<int> slurm_number(const char* name) { return whole_number(environment(name)); }

// This job's place in its array, if it is in one.
std::optional<Shard> array_shard() {
  const auto task = slurm_number("SLURM_ARRAY_TASK_ID");
  if (!task) return std::nullopt;
  const int first = slurm_number("SLURM_ARRAY_TASK_MIN").value_or(0);
  const int step = std::max(1, slurm_number("SLURM_ARRAY_TASK_STEP").value_or(1));
  const int count = slurm_number("SLURM_ARRAY_TASK_COUNT").value_or(0);
  const auto last = slurm_number("SLURM_ARRAY_TASK_MAX");
  const Shard shard{(*task - first) / step, count};
  if (*task < first || (*task - first) % step != 0 || shard.index >= count ||
      (last && (*last - first) / step + 1 != count)) {
    throw InputError(
        "--shard slurm needs a job array with no gaps, such as --array=0-7; to rerun some tasks, "
        "give --shard \"$SLURM_ARRAY_TASK_ID/8\"");
  }
  return shard;
}

// This process's place among the tasks that srun started, or that its job asked for.
std::optional<Shard> task_shard() {
  const auto rank = slurm_number("SLURM_PROCID");
  auto tasks = slurm_number("SLURM_STEP_NUM_TASKS");
  if (!tasks) tasks = slurm_number("SLURM_NTASKS");
  if (!rank || !tasks || *rank >= *tasks) return std::nullopt;
  return Shard{*rank, *tasks};
}

// A job's own script runs once, yet is told that it is the first of all the job's tasks.
bool is_job_script(Shard task) {
  const bool in_job = slurm_number("SLURM_JOB_ID") || slurm_number("SLURM_ARRAY_TASK_ID");
  return in_job && task.index == 0 && !slurm_number("SLURM_STEP_ID");
}

Shard slurm_shard() {
  const std::optional<Shard> array = array_shard(), task = task_shard();
  if (!array && !task) {
    throw InputError(
        "--shard slurm: this is neither a task of a job array (SLURM_ARRAY_TASK_ID) nor one of "
        "srun (SLURM_PROCID and SLURM_NTASKS)");
  }
  if (!array) {
    if (task->count == 1 || !is_job_script(*task)) return *task;
    throw InputError(fmt::format(
        "--shard slurm: the job has {} tasks, but its script is only one of them, and would run "
        "just that share; start gpuhost with srun",
        task->count));
  }
  if (!task || is_job_script(*task)) return *array;
  if (array->count > INT_MAX / task->count) throw InputError("--shard slurm: too many tasks");
  return {array->index * task->count + task->index, array->count * task->count};
}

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

Shard parse_shard(const std::string& text) {
  if (text == "slurm") return slurm_shard();
  const std::vector<std::string> parts = split(text, '/');
  const auto index = whole_number(parts.front()), count = whole_number(parts.back());
  if (parts.size() != 2 || !index || !count || *index >= *count) {
    throw InputError(fmt::format("--shard {}: give I/N, with I from 0 to N-1, or slurm", text));
  }
  return {*index, *count};
}

void keep_shard(scenario::Plan& plan, Shard shard) {
  if (shard.count == 1) return;
  const std::vector<std::size_t> groups = groups_of(plan);
  std::vector<std::size_t> sizes;
  for (const std::size_t group : groups) {
    sizes.resize(std::max(sizes.size(), group + 1));
    ++sizes[group];
  }
  // The largest first, each to the lightest shard (Graham, 1969). Equal ones go round in turn, so
  // that every shard gets small and large points of a sweep.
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

  std::vector<scenario::Case> kept;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (ours[groups[i]]) kept.push_back(std::move(plan.cases[i]));
  }
  plan.cases = std::move(kept);
}

}  // namespace gpuhost::runner
