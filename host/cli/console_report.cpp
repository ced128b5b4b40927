#include "cli/console_report.hpp"

#include <fmt/core.h>

#include "core/strings.hpp"

namespace gpuhost::cli {

void ConsoleReport::show_heading(const std::string& path, Results so_far, bool resumed,
                                 const std::string& left) {
  path_ = path;
  so_far.display = std::move(results_.display);
  results_ = std::move(so_far);
  if (resumed) {
    console_.tell(
        fmt::format("Resuming {}: {} done{}.", path, counted(results_.cases.size(), "case"), left));
  }
  console_.show(report::text_heading(results_, console_.style()));
}

void ConsoleReport::keep(CaseRecord record) {
  record.run = results_.runs.size() - 1;
  if (record.time) record.time->drop_samples();  // they are in the file
  results_.cases.push_back(std::move(record));
}

}  // namespace gpuhost::cli
