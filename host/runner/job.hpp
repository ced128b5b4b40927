// One case of a plan, from its request to its record.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runner/process/worker_pool.hpp"
#include "runner/search/search_step.hpp"
#include "runner/targets.hpp"
#include "scenario/plan.hpp"

namespace gpuhost::runner {

struct Job {
  const scenario::Case* planned;  // in the plan, or in `step` if there is one
  std::string device;
  int repeat;
  std::shared_ptr<const SearchStep> step{};
  bool keeps_process = false;  // or else each repeat starts a fresh one
};

struct JobResult {
  CaseRecord record;  // with no findings yet
  std::vector<std::string> warnings;
};

inline const plugins::VariantInfo& variant_of(const scenario::Plan& plan,
                                              const scenario::Case& planned) {
  return plan.benches[planned.bench].plugin.variants[planned.variant];
}

// Where its cases run.
std::vector<std::string> devices_for(const plugins::VariantInfo& variant, const Targets& targets);

std::optional<std::string> why_skipped(const plugins::VariantInfo& variant,
                                       const DeviceRecord& device, const Targets& targets);

// `request`, with all that the case and its bench say.
protocol::Request request_for(const scenario::Plan& plan, const scenario::Case& planned,
                              protocol::Request request);

// `request` gives what all cases share: the task, the seed, the counters and the folder to save in.
// Throws Stopped.
JobResult run_job(const Job& job, const scenario::Plan& plan, const Targets& targets,
                  protocol::Request request, WorkerPool& workers);

}  // namespace gpuhost::runner
