#include "report/model/kernels.hpp"

#include <fmt/core.h>

#include "core/units.hpp"
#include "report/model/labels.hpp"

namespace gpuhost::report {

std::string label_of(const KernelRecord& kernel) {
  return kernel.detail.empty() ? kernel.name : fmt::format("{}<{}>", kernel.name, kernel.detail);
}

std::string show_extents(const std::array<std::int64_t, 3>& extents) {
  std::string text = std::to_string(extents[0]);
  if (extents[1] > 1 || extents[2] > 1) text += fmt::format("×{}", extents[1]);
  if (extents[2] > 1) text += fmt::format("×{}", extents[2]);
  return text;
}

double share_of(double busy_ns, const Activity& activity) {
  double all_ns = activity.copies_ns;
  for (const KernelRecord& kernel : activity.kernels) all_ns += kernel.busy_ns;
  return busy_ns / std::max({all_ns, activity.busy_ns, 1.0});
}

Table kernel_table(const CaseRecord& record) {
  if (!record.activity || record.activity->operations < 2) return {};
  const Activity& activity = *record.activity;
  Table table{
      .columns = {
          {"kernel", Role::key, false}, {"count"}, {"time"}, {"share"}, {"grid"}, {"block"}}};
  const auto add = [&](const std::string& name, std::int64_t count, double busy_ns) -> TableRow& {
    return table.rows.emplace_back(TableRow{{{name},
                                             {std::to_string(count)},
                                             {show_duration(busy_ns)},
                                             {show_percent(share_of(busy_ns, activity))},
                                             {},
                                             {}}});
  };
  std::int64_t copies = activity.operations;
  for (const KernelRecord& kernel : activity.kernels) {
    TableRow& row = add(label_of(kernel), kernel.count, kernel.busy_ns);
    row.cells[4] = {show_extents(kernel.grid), Tone::faint};
    row.cells[5] = {show_extents(kernel.block), Tone::faint};
    copies -= kernel.count;
  }
  if (activity.copies_ns > 0) add("copies and memsets", copies, activity.copies_ns);
  return table;
}

std::vector<Section> kernel_sections(const std::vector<Row>& rows) {
  std::vector<Section> sections;
  for (const Row& row : rows) {
    if (!row.lists_kernels || !row.time) continue;
    Section section{.title = row.record->id, .table = kernel_table(*row.record)};
    if (!section.table.rows.empty()) sections.push_back(std::move(section));
  }
  return sections;
}

}  // namespace gpuhost::report
