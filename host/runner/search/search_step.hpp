// One measurement that a search asks for: a trial, a final or a sustained load.
#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "runner/process/worker_pool.hpp"
#include "scenario/plan.hpp"

namespace gpuhost::runner {

// Each finalist is also checked on inputs with negative values, since a configuration may be quick
// by a short cut that only positive ones allow. But a variant may be meant for positive values
// alone. So a failure counts only if the plugin has allowed such values, or if another
// configuration is right on them.
struct SignedTest {
  bool counts = false;                    // an earlier finalist has shown that a failure counts
  std::vector<scenario::Case> witnesses;  // otherwise, the configurations to try on those inputs
  double short_timeout_ns = 0;            // for the witnesses that follow one that hung
};

// The start of the message of such a failure.
constexpr std::string_view when_signed = "when values are signed: ";

// A configuration that a search has chosen, and how to measure it.
struct SearchStep {
  scenario::Case configured;
  Candidate candidate;
  double timeout_ns = 0;
  double pace_ns = 0;         // the best time so far, if there is one
  double ends_ns = INFINITY;  // it is dropped, with no record, if it has not ended by then
  std::optional<protocol::Reply> settled;         // if its outcome is known with no launch
  std::shared_ptr<const SignedTest> signed_test;  // to be passed first, if there is one
  bool needs_power_cap = false;                   // for a sustained load
};

// As request_for(), with the task, the load and the timeout of the step.
protocol::Request request_for_step(const SearchStep& step, const scenario::Plan& plan,
                                   protocol::Request request);

// `request` comes from request_for_step(). Throws Stopped.
protocol::Reply run_step(const SearchStep& step, const scenario::Plan& plan,
                         const protocol::Request& request, const DeviceRecord& device,
                         WorkerPool& workers);

}  // namespace gpuhost::runner
