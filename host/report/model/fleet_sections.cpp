#include "report/model/fleet_sections.hpp"

#include <fmt/core.h>

#include "core/strings.hpp"
#include "core/units.hpp"
#include "report/model/labels.hpp"

namespace gpuhost::report {
namespace {

std::string slower_or_faster(double ratio) {
  return ratio >= 1 ? show_percent(ratio - 1) + " slower" : show_percent(1 / ratio - 1) + " faster";
}

Item outlier_item(const analysis::Outlier& outlier) {
  std::string title = device_label(outlier.host, outlier.device.id, true);
  if (!outlier.device.uuid.empty()) title += " (" + outlier.device.uuid + ")";
  Item item{{title, Tone::bad}};
  if (!outlier.worst_id.empty()) {
    item.lines.push_back({fmt::format("{} than its peers overall; {} of {} stand out",
                                      slower_or_faster(outlier.ratio), outlier.cases_off,
                                      counted(outlier.cases, "case"))});
    item.lines.push_back(
        {fmt::format("furthest: {}, {}", outlier.worst_id, slower_or_faster(outlier.worst_ratio))});
  }
  if (!outlier.failed_ids.empty()) {
    item.lines.push_back(
        {"fails what most of its peers pass: " + first_few(outlier.failed_ids, 2)});
  }
  item.lines.push_back({"Evidence: " + join(outlier.evidence, "; ")});
  return item;
}

}  // namespace

Section spread_section(const analysis::Fleet& fleet, std::size_t most) {
  Section section{.title = "Spread between devices",
                  .facts = fmt::format("{} × {}", fleet.devices, fleet.model)};
  section.table.columns = {
      {"case", Role::key, false}, {"devices"}, {"fastest"}, {"median"}, {"slowest"}, {"spread"}};
  for (const analysis::Spread& spread : fleet.spreads) {
    if (section.table.rows.size() == most) {
      section.footnotes.push_back("and " + counted(fleet.spreads.size() - most, "more case") +
                                  ", none wider");
      break;
    }
    const double width = (spread.slowest_ns - spread.fastest_ns) / spread.median_ns;
    section.table.rows.push_back({{{spread.id},
                                   {std::to_string(spread.devices)},
                                   {show_duration(spread.fastest_ns)},
                                   {show_duration(spread.median_ns), Tone::strong},
                                   {show_duration(spread.slowest_ns)},
                                   {show_percent(width)}}});
  }
  if (fleet.outliers.empty()) {
    section.footnotes.emplace_back(
        fleet.devices > 2 ? "No device stands out." : "It takes three devices to name an outlier.");
  }
  return section;
}

Section outliers_section(const analysis::Fleet& fleet, std::size_t most) {
  Section section{
      .title = "Outliers",
      .facts = fmt::format("{} of {} × {}", fleet.outliers.size(), fleet.devices, fleet.model)};
  for (const analysis::Outlier& outlier : fleet.outliers)
    section.items.push_back(outlier_item(outlier));
  cut_to(section, most, "device");
  return section;
}

}  // namespace gpuhost::report
