// What a tuning searches: each variant's declared space, and each autotune list that it calls.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runner/autotune/survey.hpp"
#include "runner/job.hpp"

namespace gpuhost::runner {

// A case on one device.
struct Subject {
  scenario::Case planned;
  std::string device;
  Survey survey{};                       // of a Python case
  std::vector<Param> surveyed_values{};  // of its tunables, with which its lists are searched too
  // An exhaustive search's shards share a declared space. A case's lists go to just one.
  bool searches_lists = true;
};

struct Subjects {
  std::vector<Subject> searched;
  std::vector<Job> baselines;  // that have nothing to search; each is for the first repeat
  std::vector<std::string> warnings;
};

// Keeps the cases that have values to tune or may call an autotuner, and their benches' baselines.
// Throws InputError if there are none.
void keep_tuned(scenario::Plan& plan);

// Identifies the cases and their spaces. Take it before sharding.
std::string tuning_hash(const scenario::Plan& plan);

// Surveys the Python cases, and tells `begins` of each. Throws Stopped; InputError if there is
// nothing to tune; and runtime_error if that is for want of a case that could run.
Subjects find_subjects(const scenario::Plan& plan, const Targets& targets, const RunRecord& run,
                       WorkerPool& workers, const std::function<void(const std::string&)>& begins);

}  // namespace gpuhost::runner
