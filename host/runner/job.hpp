// One case of a plan, from its request to its record.
#pragma once

#include <string>
#include <vector>

#include "runner/process/worker_pool.hpp"
#include "runner/targets.hpp"
#include "scenario/plan.hpp"

namespace gpuhost::runner {

struct Job {
  const scenario::Case* planned;
  std::string device;
  int repeat;
};

struct JobResult {
  CaseRecord record;  // but for its findings
  std::vector<std::string> warnings;
};

// `request` gives what all cases share: the task, the seed, the counters and the folder to save in.
// Throws Stopped.
JobResult run_job(const Job& job, const scenario::Plan& plan, const Targets& targets,
                  protocol::Request request, WorkerPool& workers);

// `set` followed by the defaults of the plugin's other parameters.
std::vector<Param> with_defaults(const plugins::PluginInfo& plugin, std::vector<Param> set);

}  // namespace gpuhost::runner
