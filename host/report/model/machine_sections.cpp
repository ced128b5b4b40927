#include <fmt/core.h>

#include <set>

#include "core/strings.hpp"
#include "core/units.hpp"
#include "report/model/contents.hpp"

namespace gpuhost::report {
namespace {

using Line = std::vector<std::string>;

// Without repeated lines or empty columns.
Section listing(const std::string& title, const Line& titles, const std::vector<Line>& lines) {
  std::set<Line> seen;
  std::vector<std::vector<Text>> columns(titles.size());
  for (const Line& line : lines) {
    if (!seen.insert(line).second) continue;
    for (std::size_t i = 0; i < titles.size(); ++i) columns[i].push_back({line[i]});
  }
  Section section{.title = title};
  for (std::size_t i = 0; i < titles.size(); ++i) {
    section.table.add({titles[i], Role::figure, false}, std::move(columns[i]));
  }
  return section;
}

std::string amount(double value, const char* unit) {
  return value > 0 ? show_number(value) + " " + unit : "";
}

Line model_line(const DeviceRecord& device) {
  const int capability = device.compute_capability;
  const bool gpu = device.kind == DeviceKind::cuda;
  Line line = {
      device.name,
      capability > 0 ? fmt::format("{}.{}", capability / 10, capability % 10) : "",
      counted(static_cast<std::size_t>(device.multiprocessors), gpu ? "SM" : "thread"),
      amount(device.sm_mhz, "MHz"),
      device.l2_bytes > 0 ? show_bytes(device.l2_bytes) : "",
      device.memory_bytes > 0 ? show_bytes(device.memory_bytes) + (device.ecc ? ", ECC" : "") : "",
      amount(device.peak_bytes_per_second / 1e9, "GB/s")};
  for (const FlopPeak& peak : flop_peaks)
    line.push_back(amount(device.*peak.flops / 1e12, "TFLOP/s"));
  return line;
}

}  // namespace

std::vector<Section> machine_sections(const Results& results) {
  std::vector<Line> models, gpus, files, runs;
  for (const RunRecord& run : results.runs) {
    for (const DeviceRecord& device : run.devices) {
      models.push_back(model_line(device));
      if (device.kind != DeviceKind::cuda) continue;
      gpus.push_back({run.host, device.id, device.uuid, device.pci_address, run.driver});
    }
    for (const std::vector<FileRecord>* list : {&run.scenarios, &run.plugins}) {
      for (const FileRecord& file : *list)
        files.push_back({file.name, file.version, file.path, file.hash});
    }
    runs.push_back({run.started, run.host, std::to_string(run.seed), join(run.command, " ")});
  }
  Line model_titles = {"model", "capability", "processors", "clock", "cache", "memory", "peak"};
  for (const FlopPeak& peak : flop_peaks) model_titles.emplace_back(peak.type);
  std::vector<Section> sections = {
      listing("Models", model_titles, models),
      listing("GPUs", {"host", "ordinal", "UUID", "PCI address", "driver"}, gpus),
      listing("Scenarios and plugins", {"name", "version", "path", "hash"}, files),
      listing("Runs", {"started", "host", "seed", "command"}, runs)};
  std::erase_if(sections, [](const Section& section) { return section.table.rows.empty(); });
  return sections;
}

}  // namespace gpuhost::report
