#include "worker/case_plan.hpp"

#include "worker/plugin/configuration.hpp"

namespace gpuhost::worker {

CasePlan plan_case(const protocol::Request& request, const plugins::PluginInfo& plugin) {
  CasePlan plan{.request = configured(request, plugin), .tests_problem = !request.solution.empty()};
  const auto untimed = [&](int launches) {
    plan.launches = CasePlan::Launches::untimed;
    plan.untimed_launches = launches;
  };
  switch (request.task) {
    case protocol::Task::compile:
      plan.launches = CasePlan::Launches::none;
      break;
    case protocol::Task::dry_run:
      plan.launches = CasePlan::Launches::dry;
      break;
    case protocol::Task::load:
      plan.launches = CasePlan::Launches::screened;
      plan.is_loaded_briefly = true;
      break;
    case protocol::Task::once:
      untimed(1);
      plan.profiled = true;
      plan.request.sampling.inputs = Inputs::fixed;
      break;
    case protocol::Task::verify:
      untimed(5);
      plan.spare_ns = 5e6;
      plan.seeks_stale_answers = true;
      break;
    case protocol::Task::sanitize:
      untimed(2);  // more than one, since a kernel may be right only the first time
      plan.sanitized = true;
      break;
    case protocol::Task::verifier_test:
      untimed(4);
      plan.tests_verifier = true;
      break;
    case protocol::Task::screen:
      plan.launches = CasePlan::Launches::screened;
      plan.keeps_spares = true;
      plan.reads_counters = request.counters;
      break;
    default:
      plan.tries_zeros = !plan.tests_problem;
      plan.reads_counters = request.counters;
  }
  return plan;
}

CasePlan plan_reference(const CasePlan& plan, const std::string& name,
                        const plugins::PluginInfo& plugin) {
  protocol::Request request = plan.request;
  request.variant = name;
  request.sampling.inputs = Inputs::fixed;
  request.tuning.clear();
  request.rules.clear();
  return {
      .request = configured(request, plugin), .sanitized = plan.sanitized, .is_reference = true};
}

}  // namespace gpuhost::worker
