#include "runner/job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/strings.hpp"
#include "runner/expectations.hpp"

namespace gpuhost::runner {
namespace {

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

// The case's id, as one name that a file system takes.
std::string folder_name(const Job& job) {
  constexpr std::size_t longest = 200;
  std::string name = replace_all(replace_all(job.planned->id, ",", "%2C"), "/", ",");
  if (name.size() > longest)
    name = fmt::format("{},{:x}", name.substr(0, longest), hash_bytes(name));
  if (job.device != "cpu" && job.device != "0") name += ",device=" + job.device;
  return job.repeat == 0 ? name : fmt::format("{},repeat={}", name, job.repeat);
}

}  // namespace

std::vector<Param> with_defaults(const plugins::PluginInfo& plugin, std::vector<Param> set) {
  for (const plugins::ParamInfo& param : plugin.params) {
    if (std::ranges::count(set, param.name, &Param::name) == 0) {
      set.push_back({param.name, param.fallback});
    }
  }
  return set;
}

JobResult run_job(const Job& job, const scenario::Plan& plan, const Targets& targets,
                  protocol::Request request, WorkerPool& workers) {
  const scenario::Case& planned = *job.planned;
  const scenario::Bench& bench = plan.benches[planned.bench];
  const plugins::VariantInfo& variant = bench.plugin.variants[planned.variant];
  const DeviceRecord& device = targets.device(job.device);
  request.plugin = bench.plugin.path;
  request.folder = bench.folder;
  if (!request.save_folder.empty()) request.save_folder += '/' + folder_name(job);
  request.device = job.device;
  request.variant = variant.name;
  request.params = with_defaults(bench.plugin, planned.params);
  request.cache = planned.cache;
  request.timer = planned.timer;
  request.sampling = bench.sampling;
  request.timeout_ns = bench.timeout_ns;
  request.graded = !workers.options().solutions.empty() && variant.name != bench.record.baseline;

  const std::optional<std::string> skipped = why_skipped(variant, device, targets);
  protocol::Reply reply =
      skipped ? protocol::failed_reply(Status::skipped, *skipped) : workers.run(request, device);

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
  record.load = bench.sampling.load;
  record.sampling = bench.sampling;
  record.repeat = job.repeat;
  if (!record.time) record.timer = planned.timer;
  if (failed(record)) record.output = reply.output;
  apply_expectations(record, bench, planned, device);
  return {std::move(record), std::move(reply.warnings)};
}

}  // namespace gpuhost::runner
