#include "runner/search/search_step.hpp"

#include "runner/autotune/survey.hpp"
#include "runner/job.hpp"

namespace gpuhost::runner {
namespace {

// A search leaves nothing to Triton's own choice. Only the entries of a list share a process.
protocol::Request request_in_search(const scenario::Plan& plan, const scenario::Case& configured,
                                    const Candidate& candidate, protocol::Request request) {
  request = request_for(plan, configured, std::move(request));
  if (candidate.autotuner) return driven(std::move(request), configured.pins);
  request.steering.drives = !configured.pins.empty();
  return request;
}

protocol::Reply run_candidate(const protocol::Request& request, const Candidate& candidate,
                              const DeviceRecord& device, WorkerPool& workers) {
  return candidate.autotuner ? try_entry(workers, request, device) : workers.run(request, device);
}

// The reply is `skipped` for a failure that does not count.
protocol::Reply try_with_signs(const SearchStep& step, const scenario::Plan& plan,
                               protocol::Request shared, const DeviceRecord& device,
                               WorkerPool& workers) {
  shared.task = protocol::Task::once;
  shared.trial = protocol::InputTrial::signs;
  double timeout_ns = step.timeout_ns;
  const auto attempt = [&](const scenario::Case& configured, bool advisory) {
    protocol::Request request = request_in_search(plan, configured, step.candidate, shared);
    request.advisory = advisory;
    request.timeout_ns = timeout_ns;
    return run_candidate(request, step.candidate, device, workers);
  };
  protocol::Reply reply = attempt(step.configured, true);
  if (!failed(reply.outcome)) return reply;
  reply.outcome.message.insert(0, when_signed);
  if (step.signed_test->counts || failed(attempt(step.configured, false).outcome)) return reply;
  for (const scenario::Case& witness : step.signed_test->witnesses) {
    if (witness.id == step.configured.id) continue;
    const Status status = attempt(witness, true).outcome.status;
    if (status == Status::ok) return reply;
    if (status == Status::timeout) timeout_ns = step.signed_test->short_timeout_ns;
  }
  return protocol::failed_reply(Status::skipped, "");
}

}  // namespace

// A trial takes a few launches in a burst, whatever load the finals are under.
protocol::Request request_for_step(const SearchStep& step, const scenario::Plan& plan,
                                   protocol::Request request) {
  request = request_in_search(plan, step.configured, step.candidate, std::move(request));
  request.timeout_ns = step.timeout_ns;
  if (step.candidate.stage == Stage::sustained) {
    request.task = protocol::Task::load;
    request.needs_power_cap = step.needs_power_cap;
    request.sampling.load = Load::sustained;
  } else if (step.candidate.stage == Stage::trial) {
    request.task = protocol::Task::screen;
    request.pace_ns = step.pace_ns;
    request.sampling.load = Load::burst;
  }
  return request;
}

protocol::Reply run_step(const SearchStep& step, const scenario::Plan& plan,
                         const protocol::Request& request, const DeviceRecord& device,
                         WorkerPool& workers) {
  if (step.settled) return *step.settled;
  bool takes_signs = false;
  if (step.signed_test) {
    protocol::Reply with_signs = try_with_signs(step, plan, request, device, workers);
    if (failed(with_signs.outcome)) return with_signs;
    takes_signs = with_signs.outcome.status == Status::ok;
  }
  protocol::Reply reply = run_candidate(request, step.candidate, device, workers);
  reply.outcome.signed_draw = reply.outcome.signed_draw || takes_signs;
  return reply;
}

}  // namespace gpuhost::runner
