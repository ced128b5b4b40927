#include "worker/outcome.hpp"

#include "core/open_file.hpp"
#include "worker/plugin/work.hpp"

namespace gpuhost::worker {
namespace {

// By name alone: from the plugin's folder, if they are in it. The parent takes their hashes.
std::vector<FileRecord> sources_of(const PluginCase& plugin) {
  std::set<std::string> paths = plugin.services.files_read();
  for (const FileRecord& file : plugin.buffers.files()) {
    // A newer one is the plugin's own work.
    if (!changed_since(file.path, plugin.began)) paths.insert(file.path);
  }
  const std::string folder =
      std::filesystem::path(plugin.plan.request.plugin).parent_path().string() + '/';
  std::vector<FileRecord> sources;
  sources.reserve(paths.size());
  for (const std::string& path : paths)
    sources.push_back({path.substr(path.starts_with(folder) ? folder.size() : 0)});
  return sources;
}

}  // namespace

Outcome build_outcome(const Launcher& launcher, const StageResults& stages,
                      const std::optional<CaseFault>& fault) {
  const PluginCase& plugin = launcher.plugin;
  const gpuhost_work& work = plugin.services.work();
  Outcome outcome{.launches = plugin.progress.launches(),
                  .files = plugin.buffers.files(),
                  .sources = sources_of(plugin),
                  .software = plugin.services.software(),
                  .bytes = work.bytes,
                  .flops = work.flops,
                  .items = work.items,
                  .flop_type = flop_type_of(work, plugin.buffers)};
  outcome.flop_type_assumed =
      work.flop_type == 0 && (outcome.flop_type == "f32" || outcome.flop_type == "f64");
  if (plugin.buffers.sealed()) {
    const std::vector<device::Region> on_device = plugin.buffers.on_device();
    outcome.footprint_bytes = bytes_of(on_device);
    outcome.host_memory = on_device.size() != plugin.buffers.all().size();
    outcome.inputs = plugin.repeats_values() ? Inputs::fixed : launcher.draws.inputs();
    if (plugin.owns_outputs()) outcome.checked = Checked::first_and_last;
  }

  outcome.autotuned = plugin.services.remarks().triton.used;
  if (fault) {
    outcome.status = fault->status;
    outcome.message = fault->message;
    if (fault->cause) outcome.cause = *fault->cause;
    return outcome;
  }

  if (const std::optional<Measurement>& measurement = stages.measurement) {
    outcome.launches -= launcher.launches_in_a_row();  // which its time accounts for
    outcome.timer = measurement->timer;
    outcome.time = measurement->time;
    outcome.activity = measurement->activity;
    outcome.conditions = measurement->conditions;
    outcome.energy = measurement->energy;
    outcome.peak_bytes = measurement->peak_bytes;
    if (!plugin.owns_outputs()) outcome.checked = measurement->checked;
  }
  if (outcome.checked == Checked::load_end) outcome.checked_launches = launcher.checked_launches();
  if (!plugin.owns_outputs()) outcome.same_bits = launcher.same_bits();
  outcome.tolerance_used = plugin.services.tolerance_used();
  outcome.truth = plugin.references.truth_type();
  outcome.own_reference = plugin.references.is_own_reference();
  outcome.unread = plugin.services.unread_params();
  outcome.metrics = plugin.services.metrics(outcome.time ? outcome.time->median_ns : 0);
  outcome.signed_draw = stages.problem.signed_draw;
  outcome.trivial_answers = stages.problem.trivial_answers;
  outcome.fell_back = plugin.services.remarks().fell_back;
  outcome.other_layout = plugin.services.remarks().other_layout;
  outcome.saved_bytes = plugin.services.remarks().saved_bytes;
  outcome.grade = plugin.services.remarks().grade;
  outcome.counters = stages.counters;
  return outcome;
}

}  // namespace gpuhost::worker
