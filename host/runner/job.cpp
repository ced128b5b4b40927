#include "runner/job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/strings.hpp"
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

// A trial takes a few launches in a burst, whatever load the finals are under.
void apply_step(const SearchStep& step, protocol::Request& request) {
  request.timeout_ns = step.timeout_ns;
  if (step.candidate.stage != Stage::trial) return;
  request.task = protocol::Task::screen;
  request.pace_ns = step.pace_ns;
  request.sampling.load = Load::burst;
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
  request = request_for(plan, planned, std::move(request));
  if (!request.save_folder.empty()) request.save_folder += '/' + folder_name(job);
  request.device = job.device;
  request.graded = !workers.options().solutions.empty() && variant.name != bench.record.baseline;
  if (job.step) apply_step(*job.step, request);

  std::optional<protocol::Reply> settled = job.step ? job.step->settled : std::nullopt;
  if (const std::optional<std::string> reason = why_skipped(variant, device, targets))
    settled = protocol::failed_reply(Status::skipped, *reason);
  protocol::Reply reply = settled ? std::move(*settled) : workers.run(request, device);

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
  record.tuning = planned.tuning;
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
