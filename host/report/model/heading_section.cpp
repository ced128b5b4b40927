#include <algorithm>
#include <set>

#include "analysis/identity.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "report/model/contents.hpp"
#include "report/model/labels.hpp"

namespace gpuhost::report {
namespace {

std::string describe(const DeviceRecord& device) {
  std::vector<std::string> parts;
  if (!device.name.empty()) parts.push_back(device.name);
  const bool gpu = device.kind == DeviceKind::cuda;
  if (device.multiprocessors > 0) {
    parts.push_back(
        counted(static_cast<std::size_t>(device.multiprocessors), gpu ? "SM" : "thread"));
  }
  if (!gpu) return join(parts, ", ");
  if (device.l2_bytes > 0) parts.push_back(show_bytes(device.l2_bytes) + " L2");
  if (device.memory_bytes > 0) parts.push_back(show_bytes(device.memory_bytes));
  if (device.peak_bytes_per_second > 0) {
    parts.push_back(show_number(device.peak_bytes_per_second / 1e9) + " GB/s peak");
  }
  parts.emplace_back(device.ecc ? "ECC on" : "ECC off");
  if (device.mps) parts.emplace_back("under MPS");
  return join(parts, ", ");
}

// A line for each model.
std::vector<Item> device_items(const Results& results) {
  struct Model {
    std::string description;
    const DeviceRecord* first = nullptr;
    std::set<std::string> devices = {};
  };
  std::vector<Model> models;
  for (const RunRecord& run : results.runs) {
    for (const DeviceRecord& device : run.devices) {
      const std::string description = describe(device);
      auto model = std::ranges::find(models, description, &Model::description);
      if (model == models.end()) model = models.insert(model, {description, &device});
      model->devices.insert(analysis::device_identity(run, device.id));
    }
  }
  std::vector<Item> items;
  for (const Model& model : models) {
    const std::string kind = model.first->kind == DeviceKind::cuda ? "GPU" : "CPU";
    const std::string label = model.devices.size() > 1 ? counted(model.devices.size(), kind)
                                                       : device_label("", model.first->id, false);
    items.push_back({{label + ": " + model.description}});
  }
  return items;
}

// Each field's values over all the runs, after its label.
using RunFields = std::initializer_list<std::pair<const char*, std::string (*)(const RunRecord&)>>;

std::string across_runs(const Results& results, RunFields fields) {
  std::vector<std::string> parts;
  for (const auto& [label, value_of] : fields) {
    std::set<std::string> values;
    for (const RunRecord& run : results.runs) values.insert(value_of(run));
    values.erase("");
    if (!values.empty()) parts.push_back(label + first_few({values.begin(), values.end()}, 1));
  }
  return join(parts, "; ");
}

std::array<std::string, 2> provenance(const Results& results) {
  using Run = const RunRecord&;
  return {across_runs(results, {{"gpuhost ", [](Run run) { return run.version; }},
                                {"driver ", [](Run run) { return run.driver; }},
                                {"toolkit ", [](Run run) { return run.toolkit; }}}),
          across_runs(results, {{"host ", [](Run run) { return run.host; }},
                                {"started ", [](Run run) { return run.started; }},
                                {"seed ", [](Run run) { return std::to_string(run.seed); }}})};
}

}  // namespace

Section heading_section(const Results& results) {
  Section section{.title = report_title(results), .items = device_items(results)};
  for (const std::string& line : provenance(results)) {
    if (!line.empty()) section.items.push_back({{line, Tone::faint}});
  }
  const auto say_if_any = [&](auto holds, const char* sentence) {
    if (std::ranges::any_of(results.runs, holds)) section.items.push_back({{sentence}});
  };
  say_if_any([](const RunRecord& run) { return run.mode == Mode::sanitize; },
             "Run under the sanitizer: cases are checked, and not timed.");
  say_if_any([](const RunRecord& run) { return run.mode == Mode::profile; },
             "Run for a profiler: cases are checked, and not timed.");
  say_if_any([](const RunRecord& run) { return run.together; }, "The GPUs ran at the same time.");
  const std::string precisions =
      across_runs(results, {{"Models and inputs are cast to ", [](const RunRecord& run) {
                               return run.precision && *run.precision != Precision::as_written
                                          ? name_of(*run.precision)
                                          : "";
                             }}});
  if (!precisions.empty()) section.items.push_back({{precisions + "."}});
  for (const std::string& warning : results.warnings) {
    section.items.push_back({{"Warning: " + warning, Tone::warning}});
  }
  return section;
}

}  // namespace gpuhost::report
