#include "worker/run_case.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <iterator>

#include "protocol/status_page.hpp"
#include "worker/audits/problem_test.hpp"
#include "worker/audits/verifier_test.hpp"
#include "worker/case_run.hpp"
#include "worker/measure/reuse_check.hpp"
#include "worker/measure/sampling.hpp"
#include "worker/plugin/configuration.hpp"
#include "worker/process_state.hpp"
#include "worker/save_wrong.hpp"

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
  const bool sustained = request.sampling.load == Load::sustained;
  if (sustained && !steps.repeatable) {
    throw device::CaseFailure(
        Status::skipped,
        "a sustained load cannot restore in-outs, or call reset, between its launches");
  }
  if (request.timer == Timer::graph && case_run.draws_its_own()) {
    throw device::CaseFailure(Status::skipped,
                              "no graph can safely capture a launch that allocates its own arrays");
  }
  const Sampler sampler{device, stopwatch, steps};
  if (request.task == protocol::Task::screen) {
    ScreeningRule rule(request.sampling, request.pace_ns);
    sampler.screen(rule, outcome);
    return case_run.conclude();
  }
  sampler.warm_up(outcome);
  // A sustained load's budget is for its windows. The samples before it are only there to be
  // checked.
  Sampling limits = request.sampling;
  if (sustained) limits.budget_ns = std::min(limits.budget_ns, Sampling{}.budget_ns);
  PrecisionRule rule(limits);
  sampler.take_samples(rule, outcome);
  std::optional<device::SustainedLoad> load;
  if (sustained) load = sampler.sustain(request.sampling, outcome);
  case_run.conclude();
  check_reuse(case_run, sampler, limits, outcome);
  if (load) describe_load(*load, outcome);
}

// A sustained load is timed by events, since tracing would slow the host's pace.
std::unique_ptr<device::Stopwatch> stopwatch_for(device::Device& device,
                                                 const protocol::Request& request) {
  if (request.task != protocol::Task::time && request.task != protocol::Task::screen)
    return nullptr;
  if (request.sampling.load != Load::sustained)
    return device.stopwatch(request.timer, request.cache);
  if (device.record().kind == DeviceKind::cpu) {
    throw device::CaseFailure(Status::skipped,
                              "a sustained load is for GPUs, and this variant runs on the CPU");
  }
  return device.stopwatch(request.timer == Timer::trace ? Timer::events : request.timer,
                          request.cache);
}

// `found` is set once the host has started all that it needs, and before the plugin is called.
void perform(Session& session, const protocol::Request& request, CaseRun& case_run,
             std::optional<ProcessState>& found, protocol::Reply& reply) {
  device::Device& device = *session.device;
  const auto stopwatch = stopwatch_for(device, request);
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
  if (request.graded) {
    test_problem(case_run, steps, reply.outcome);
  } else if (request.task == protocol::Task::time && accepts_zeros(case_run)) {
    reply.outcome.trivial_answers = {{"zeros"}};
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
  if (const std::optional<Cause> cause = failure.cause()) outcome.cause = *cause;
}

// A fault in a kernel surfaces at whichever call comes next, and outranks what that call reported.
void notice_faults(Session& session, Outcome& outcome) {
  try {
    session.device->wait();
  } catch (const device::CaseFailure& failure) {
    if (outcome.status != Status::crashed) fail(outcome, failure, session.status_page);
  }
}

void save_if_wrong(CaseRun& case_run, const std::string& folder, protocol::Reply& reply) {
  if (folder.empty() || reply.outcome.status != Status::wrong) return;
  try {
    save_wrong_case(case_run, folder);
    reply.outcome.message += "; saved in " + folder;
  } catch (const std::runtime_error& error) {
    reply.warnings.push_back(fmt::format("a wrong case was not wholly saved: {}", error.what()));
  }
}

protocol::Reply compile_case(Session& session, const protocol::Request& request) {
  constexpr int politeness = 10;  // to the worker that measures meanwhile
  setpriority(PRIO_PROCESS, 0, politeness);
  protocol::Reply reply;
  try {
    reply.code = CaseRun(session, request).compile();
  } catch (const device::CaseFailure& failure) {
    fail(reply.outcome, failure, session.status_page);
  }
  return reply;
}

}  // namespace

protocol::Reply run_case(Session& session, const protocol::Request& given) {
  const protocol::Request request = configured(given, session.plugin.info);
  if (request.task == protocol::Task::compile) return compile_case(session, request);
  if (request.task != protocol::Task::screen) session.spare_buffers.clear();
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
    save_if_wrong(case_run, request.save_folder, reply);
    case_run.end(reply.outcome);
    notice_faults(session, reply.outcome);
    reply.left_state = (found && !found->restore()) || request.graded;
  }
  session.status_page.launch = 0;
  session.status_page.phase = protocol::Phase::start;
  trim(session.references);
  if (request.task == protocol::Task::verifier_test && reply.outcome.status == Status::ok) {
    reply.allocated_bytes = session.device->allocated_bytes();
  }
  std::ranges::move(session.device->take_warnings(), std::back_inserter(reply.warnings));
  return reply;
}

}  // namespace gpuhost::worker
