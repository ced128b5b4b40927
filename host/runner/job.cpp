#include "runner/job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/strings.hpp"
#include "runner/autotune/survey.hpp"
#include "runner/expectations.hpp"

namespace gpuhost::runner {
namespace {

// The case's id, as one name that a file system takes.
std::string folder_name(const Job& job) {
  constexpr std::size_t longest = 200;
  std::string name = replace_all(replace_all(job.planned->id, ",", "%2C"), "/", ",");
  if (name.size() > longest)
    name = fmt::format("{},{:x}", name.substr(0, longest), hash_bytes(name));
  if (job.device != "cpu" && job.device != "0") name += ",device=" + job.device;
  return job.repeat == 0 ? name : fmt::format("{},repeat={}", name, job.repeat);
}

void warn_of_unused(const scenario::Case& planned, protocol::Reply& reply) {
  for (const ListEntry& pin : planned.pins) {
    if (used(reply.outcome, pin)) continue;
    reply.warnings.push_back(fmt::format(
        "{} did not use the winner of {}, whose kernel or list has changed; tune it again",
        planned.id, pin.kernel));
  }
}

// One list's entry is a case's whole configuration, if its variant declares none.
std::vector<Param> tuned_values(const Job& job, const Outcome& outcome) {
  if (job.step && job.step->candidate.autotuner) return job.planned->pins.at(0).values;
  const bool is_one_entry = job.planned->tuning.empty() && outcome.autotuned.size() == 1;
  return is_one_entry ? outcome.autotuned[0].values : job.planned->tuning;
}

}  // namespace

std::vector<std::string> devices_for(const plugins::VariantInfo& variant, const Targets& targets) {
  if (variant.device == DeviceKind::cpu) return {"cpu"};
  return targets.gpu_ids();
}

std::optional<std::string> why_skipped(const plugins::VariantInfo& variant,
                                       const DeviceRecord& device, const Targets& targets) {
  if (variant.device == DeviceKind::cuda && targets.gpus.empty()) {
    return targets.why_no_gpu + (variant.built ? "" : "; GPU variants were not built");
  }
  if (!variant.built) return "not built: the plugin was compiled without this variant";
  if (variant.faulty && device.mps)
    return "faulty on purpose, and under MPS a fault reaches other processes";
  return std::nullopt;
}

protocol::Request request_for(const scenario::Plan& plan, const scenario::Case& planned,
                              protocol::Request request) {
  const scenario::Bench& bench = plan.benches[planned.bench];
  request.plugin = bench.plugin.path;
  request.folder = bench.folder;
  request.variant = variant_of(plan, planned).name;
  request.params = with_defaults(bench.plugin, planned.params);
  request.tuning = planned.tuning;
  request.rules = variant_of(plan, planned).rules;
  request.steering = {planned.pins};
  request.cache = planned.cache;
  request.timer = planned.timer;
  request.sampling = bench.sampling;
  request.timeout_ns = bench.timeout_ns;
  return request;
}

JobResult run_job(const Job& job, const scenario::Plan& plan, const Targets& targets,
                  protocol::Request request, WorkerPool& workers) {
  const scenario::Case& planned = *job.planned;
  const scenario::Bench& bench = plan.benches[planned.bench];
  const plugins::VariantInfo& variant = variant_of(plan, planned);
  const DeviceRecord& device = targets.device(job.device);
  request = job.step ? request_for_step(*job.step, plan, std::move(request))
                     : request_for(plan, planned, std::move(request));
  if (!request.save_folder.empty()) request.save_folder += '/' + folder_name(job);
  request.device = job.device;

  const std::optional<std::string> skip_reason = why_skipped(variant, device, targets);
  protocol::Reply reply = skip_reason ? protocol::failed_reply(Status::skipped, *skip_reason)
                          : job.step  ? run_step(*job.step, plan, request, device, workers)
                                      : workers.run(request, device);
  if (!job.step && reply.outcome.status == Status::ok) warn_of_unused(planned, reply);
  if (!reply.triton.undrivable.empty()) reply.warnings.push_back(reply.triton.undrivable);

  if (reply.memory_in_use && reply.outcome.status == Status::skipped &&
      bench.bounds != scenario::Bounds{}) {
    reply.outcome.status = Status::error;
    reply.outcome.message += ", so its bounds could not be tested";
  }

  CaseRecord record{std::move(reply.outcome), planned.id,   bench.record.name,
                    bench.plugin.name,        variant.name, planned.params};
  record.defaults.assign(request.params.begin() + std::ssize(planned.params), request.params.end());
  record.device = job.device;
  record.cache = planned.cache;
  record.timer_asked = planned.timer;
  record.tuning = tuned_values(job, record);
  record.load = request.sampling.load;
  record.sampling = request.sampling;
  record.repeat = job.repeat;
  if (!record.time) record.timer = planned.timer;
  if (failed(record)) record.output = reply.output;
  if (job.step) {
    record.candidate = job.step->candidate;
  } else {
    apply_expectations(record, bench, planned, device);
  }
  return {std::move(record), std::move(reply.warnings)};
}

}  // namespace gpuhost::runner
