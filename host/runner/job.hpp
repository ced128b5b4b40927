// One case of a plan, from its request to its record.
#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runner/process/worker_pool.hpp"
#include "runner/targets.hpp"
#include "scenario/plan.hpp"

namespace gpuhost::runner {

// A variant may be meant for positive values alone. So a failure on signed inputs counts only if
// the plugin has allowed such values, or if another configuration is right on them.
struct SignedTest {
  bool counts = false;                    // an earlier finalist has settled that
  std::vector<scenario::Case> witnesses;  // otherwise, the configurations to ask
  double short_timeout_ns = 0;            // for those that follow one that hung
};

constexpr std::string_view when_signed = "when values are signed: ";

// A configuration that a search has chosen, and how to measure it.
struct SearchStep {
  scenario::Case configured;
  Candidate candidate;
  double timeout_ns = 0;
  double pace_ns = 0;         // the best time so far, if there is one
  double ends_ns = INFINITY;  // it is dropped, with no record, if it has not ended by then
  std::optional<protocol::Reply> settled;         // if its outcome is known with no launch
  std::shared_ptr<const SignedTest> signed_test;  // which comes first, if it has one
  bool needs_power_cap = false;                   // for a sustained load
};

struct Job {
  const scenario::Case* planned;  // which the step holds, if there is one
  std::string device;
  int repeat;
  std::shared_ptr<const SearchStep> step{};
  bool keeps_process = false;  // though its repeat is not that of the job before it
};

struct JobResult {
  CaseRecord record;  // but for its findings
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
