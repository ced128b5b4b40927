// Which shard this process is, by --shard or by Slurm's variables. With `--shard slurm`:
// - the script of a job array has its job's place among the array's jobs;
// - a task of srun has its rank among the step's tasks;
// - a task of srun in a job array has place * tasks + rank, of jobs * tasks.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <climits>

#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "runner/shard.hpp"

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

}  // namespace gpuhost::runner
