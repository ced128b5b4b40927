// One case, from its request to its reply. Each stage returns a value or throws a CaseFailure.
#include "worker/run_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "worker/audits/stale_answers.hpp"
#include "worker/audits/verifier_test.hpp"
#include "worker/measure/time_case.hpp"
#include "worker/outcome.hpp"
#include "worker/process_state.hpp"
#include "worker/save_wrong.hpp"

namespace gpuhost::worker {
namespace {

void launch_untimed(Launcher& launcher) {
  const CasePlan& plan = launcher.plugin.plan;
  const auto range = plan.profiled ? launcher.plugin.device.meter().profiler_range() : nullptr;
  double end_ns = 0;
  for (int i = 0; i < plan.untimed_launches || device::now_ns() < end_ns; ++i) {
    range ? launcher.launch(*range) : launcher.launch_untimed();
    if (i == 0) end_ns = device::now_ns() + plan.spare_ns;
  }
  launcher.conclude();
  if (plan.seeks_stale_answers && launcher.plugin.repeats_values()) refuse_stale_answers(launcher);
}

// With CUDA, a plugin's statics cannot be told from the runtime's and nvcc's, which always change.
// `gpuhost check` looks for leaks over several cases, so there the process must not be replaced.
bool watches_statics(const Session& session, const CasePlan& plan) {
  const auto has_cuda = [](const plugins::VariantInfo& variant) {
    return variant.device == DeviceKind::cuda && variant.built;
  };
  return !session.interpreted && !plan.tests_verifier &&
         std::ranges::none_of(session.plugin.info.variants, has_cuda);
}

// `found` is set once the host has started all that it needs, and before the plugin is called.
StageResults run_stages(Session& session, Launcher& launcher, std::optional<ProcessState>& found,
                        protocol::Reply& reply) {
  PluginCase& plugin = launcher.plugin;
  const CasePlan& plan = plugin.plan;
  StageResults results;
  if (plan.launches == CasePlan::Launches::none) {
    reply.code = plugin.compile();
    return results;
  }
  if (plan.launches == CasePlan::Launches::dry) {
    plugin.compile();
    plugin.set_up();
    plugin.dry_run();
    return results;
  }

  const auto stopwatch = stopwatch_for(plugin.device, plan);
  if (plan.tests_verifier) plugin.device.meter().allocated_bytes();  // starts the count
  if (plan.tests_problem) plugin.device.meter().note_callers();
  found.emplace(session, watches_statics(session, plan) ? plugin.code() : nullptr);
  launcher.begin();
  if (stopwatch) {
    results.measurement = time_case(launcher, *stopwatch);
  } else {
    launch_untimed(launcher);
  }
  if (plan.tests_problem) results.problem = test_problem(launcher);
  if (plan.tries_zeros) results.problem = try_zeros(plugin);
  if (plan.reads_counters) results.counters = read_counters(launcher);
  if (plan.tests_verifier) {
    reply.same_for_all_draws = launcher.draws_share_an_answer();
    reply.missed_faults = test_verifier(plugin);
  }
  return results;
}

// "in setup: ...", or "y[7]: ..., on launch 37; 12 of 19 differ".
CaseFault locate(const device::CaseFailure& failure, const CaseProgress& progress) {
  CaseFault fault{failure.status(), failure.what(), failure.cause()};
  if (fault.status == Status::wrong) {
    const bool is_before = progress.phase() == protocol::Phase::forward_pass;
    fault.message += fmt::format(", on launch {}{}{}", progress.launches() + (is_before ? 1 : 0),
                                 failure.extent().empty() ? "" : "; ", failure.extent());
  } else if (fault.status != Status::skipped) {
    fault.message = progress.describe() + ": " + fault.message;
  }
  return fault;
}

bool has_crashed(const std::optional<CaseFault>& fault) {
  return fault && fault->status == Status::crashed;
}

// A fault in a kernel surfaces at whichever call comes next, and outranks what that call reported.
void notice_faults(PluginCase& plugin, std::optional<CaseFault>& fault) {
  try {
    plugin.device.wait();
  } catch (const device::CaseFailure& failure) {
    if (!has_crashed(fault)) fault = locate(failure, plugin.progress);
  }
}

void save_if_wrong(PluginCase& plugin, std::optional<CaseFault>& fault, protocol::Reply& reply) {
  const std::string& folder = plugin.plan.request.save_folder;
  if (folder.empty() || !fault || fault->status != Status::wrong) return;
  try {
    save_wrong_case(plugin, folder);
    fault->message += "; saved in " + folder;
  } catch (const std::runtime_error& error) {
    reply.warnings.push_back(fmt::format("a wrong case was not wholly saved: {}", error.what()));
  }
}

protocol::Reply run_planned(Session& session, const CasePlan& plan) {
  protocol::Reply reply;
  PluginCase plugin(session, plan, *session.device);
  Launcher launcher(session, plugin);
  std::optional<ProcessState> found;
  StageResults results;
  std::optional<CaseFault> fault;
  try {
    results = run_stages(session, launcher, found, reply);
  } catch (const device::CaseFailure& failure) {
    fault = locate(failure, plugin.progress);
    reply.memory_in_use = dynamic_cast<const device::MemoryInUse*>(&failure) != nullptr;
  }
  notice_faults(plugin, fault);
  save_if_wrong(plugin, fault, reply);
  if (!has_crashed(fault)) plugin.tear_down();
  notice_faults(plugin, fault);

  reply.outcome = build_outcome(launcher, results, fault);
  reply.triton = plugin.services.remarks().triton;
  launcher.forget_passing_references();
  if (plan.keeps_spares) plugin.buffers.keep_as_spares();
  reply.left_state = (found && !found->restore()) || session.interpreter_changed;
  return reply;
}

}  // namespace

protocol::Reply run_case(Session& session, const protocol::Request& request) {
  const CasePlan plan = plan_case(request, session.plugin.info);
  if (!plan.keeps_spares) session.spares.clear();
  protocol::Reply reply = run_planned(session, plan);
  session.status_page.launch = 0;
  session.status_page.phase = protocol::Phase::start;
  trim(session.references);
  device::Meter& meter = session.device->meter();
  if (plan.tests_verifier && reply.outcome.status == Status::ok)
    reply.allocated_bytes = meter.allocated_bytes();
  std::ranges::move(meter.take_warnings(), std::back_inserter(reply.warnings));
  return reply;
}

}  // namespace gpuhost::worker
