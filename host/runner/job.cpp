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

// A trial takes a few launches in a burst, whatever load the finals are under.
void apply_step(const SearchStep& step, protocol::Request& request) {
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
}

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

// A failure that does not count is skipped.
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
  request = job.step ? request_in_search(plan, planned, job.step->candidate, std::move(request))
                     : request_for(plan, planned, std::move(request));
  if (!request.save_folder.empty()) request.save_folder += '/' + folder_name(job);
  request.device = job.device;
  if (job.step) apply_step(*job.step, request);

  std::optional<protocol::Reply> settled = job.step ? job.step->settled : std::nullopt;
  if (const std::optional<std::string> reason = why_skipped(variant, device, targets))
    settled = protocol::failed_reply(Status::skipped, *reason);
  bool takes_signs = false;
  if (!settled && job.step && job.step->signed_test) {
    protocol::Reply with_signs = try_with_signs(*job.step, plan, request, device, workers);
    takes_signs = with_signs.outcome.status == Status::ok;
    if (failed(with_signs.outcome)) settled = std::move(with_signs);
  }
  protocol::Reply reply = settled    ? std::move(*settled)
                          : job.step ? run_candidate(request, job.step->candidate, device, workers)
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
  record.signed_draw = record.signed_draw || takes_signs;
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
