#include "worker/run_case.hpp"

#include <fmt/core.h>

#include "protocol/status_page.hpp"
#include "worker/case_run.hpp"
#include "worker/checks/reuse_check.hpp"
#include "worker/checks/verifier_test.hpp"
#include "worker/process_state.hpp"
#include "worker/sampling.hpp"

namespace gpuhost::worker {
namespace {

void run_untimed(device::Device& device, const device::LaunchSteps& steps,
                 const protocol::Request& request) {
  // More than one, since a kernel may be right only the first time.
  const int launches = request.task == protocol::Task::once       ? 1
                       : request.task == protocol::Task::sanitize ? 2
                                                                  : 4;
  for (int i = 0; i < launches; ++i) {
    steps.prepare();
    if (request.task == protocol::Task::once) {
      device.profile(steps.launch);
    } else {
      steps.launch();
    }
    device.wait();
    steps.check();
  }
}

void run_timed(device::Device& device, device::Stopwatch& stopwatch,
               const device::LaunchSteps& steps, const protocol::Request& request,
               CaseRun& case_run, Outcome& outcome) {
  const Sampler sampler{device, stopwatch, steps};
  sampler.warm_up(outcome);
  PrecisionRule rule(request.sampling);
  sampler.take_samples(rule, outcome);
  case_run.conclude();
  check_reuse(case_run, sampler, request.sampling, outcome);
}

// `found` is set once the host has started all that it needs, and before the plugin is called.
void perform(Session& session, const protocol::Request& request, CaseRun& case_run,
             std::optional<ProcessState>& found, protocol::Reply& reply) {
  device::Device& device = *session.device;
  const auto stopwatch = request.task == protocol::Task::time
                             ? device.stopwatch(request.timer, request.cache)
                             : nullptr;
  if (request.task == protocol::Task::verifier_test) device.allocated_bytes();  // starts the count
  found.emplace(session);
  case_run.begin();
  const device::LaunchSteps steps = case_run.steps();
  if (stopwatch) {
    run_timed(device, *stopwatch, steps, request, case_run, reply.outcome);
  } else {
    run_untimed(device, steps, request);
    case_run.conclude();
  }
  if (stopwatch && request.counters) {
    session.status_page.phase = protocol::Phase::counters;
    case_run.draws().choose(NextDraw::other);
    reply.outcome.counters = device.count(steps, request.named_counters);
  }
  if (request.task == protocol::Task::verifier_test) {
    reply.same_for_all_draws = case_run.draws().share_an_answer();
    reply.missed_faults = test_verifier(case_run, request.seed);
  }
}

// "in setup: ...", or "y[7]: ..., on launch 37; 12 of 19 differ".
std::string locate(const device::CaseFailure& failure, const protocol::StatusPage& page) {
  if (failure.status() == Status::skipped) return failure.what();
  if (failure.status() != Status::wrong)
    return protocol::describe_phase(page) + ": " + failure.what();
  return fmt::format("{}, on launch {}{}{}", failure.what(), page.launch.load(),
                     failure.extent().empty() ? "" : "; ", failure.extent());
}

void fail(Outcome& outcome, const device::CaseFailure& failure,
          const protocol::StatusPage& status_page) {
  outcome = protocol::failed_reply(failure.status(), locate(failure, status_page)).outcome;
}

// A fault in a kernel surfaces at whichever call comes next, and outranks what that call reported.
void notice_faults(Session& session, Outcome& outcome) {
  try {
    session.device->wait();
  } catch (const device::CaseFailure& failure) {
    if (outcome.status != Status::crashed) fail(outcome, failure, session.status_page);
  }
}

}  // namespace

protocol::Reply run_case(Session& session, const protocol::Request& request) {
  protocol::Reply reply;
  {
    CaseRun case_run(session, request);
    std::optional<ProcessState> found;
    try {
      perform(session, request, case_run, found, reply);
    } catch (const device::CaseFailure& failure) {
      fail(reply.outcome, failure, session.status_page);
      reply.memory_in_use = dynamic_cast<const device::MemoryInUse*>(&failure) != nullptr;
    }
    notice_faults(session, reply.outcome);
    case_run.end(reply.outcome);
    notice_faults(session, reply.outcome);
    reply.left_state = found && !found->restore();
  }
  session.status_page.launch = 0;
  session.status_page.phase = protocol::Phase::start;
  session.references.trim();
  if (request.task == protocol::Task::verifier_test && reply.outcome.status == Status::ok) {
    reply.allocated_bytes = session.device->allocated_bytes();
  }
  reply.warnings = session.device->take_warnings();
  return reply;
}

}  // namespace gpuhost::worker
