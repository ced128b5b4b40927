#include "cli/grading_report.hpp"

#include <fmt/core.h>

#include "core/strings.hpp"
#include "report/formats/terminal.hpp"
#include "report/model/grades.hpp"

namespace gpuhost::cli {

GradingReport::GradingReport(Display display, bool is_batch, bool results_on_stdout)
    : console_(results_on_stdout), is_batch_(is_batch) {
  results_.display = std::move(display);
}

void GradingReport::add_earlier(const CaseRecord& record) {
  ++cases_;
  skipped_ += record.status == Status::skipped ? 1 : 0;
  has_failure_ = has_failure_ || !record.as_expected;
  if (is_batch_) return scorer_.add(record, results_.runs.back().repeats);
  CaseRecord& kept = results_.cases.emplace_back(record);
  kept.run = results_.runs.size() - 1;
  if (kept.time) kept.time->drop_samples();  // they are in the file
}

void GradingReport::begin(const std::string& path, const RunRecord& run) {
  path_ = path;
  if (!results_.runs.empty())
    console_.tell(fmt::format("Resuming {}: {} done.", path, counted(cases_, "case")));
  results_.runs.push_back(run);
  console_.show(report::text_heading(results_, console_.style()) + (is_batch_ ? "\n" : ""));
}

void GradingReport::start(const std::string& id) {
  const std::int64_t planned = results_.runs.back().planned_cases;
  console_.show_progress(
      fmt::format("[{}{}] {}", cases_ + 1, planned > 0 ? fmt::format("/{}", planned) : "", id));
}

void GradingReport::add(const CaseRecord& record) {
  add_earlier(record);
  if (!is_batch_) return;
  const report::Item verdict = report::verdict_item(record, results_.display);
  console_.show(report::terminal_paragraph(verdict.title, 0, console_.style()));
  for (const report::Text& line : verdict.lines)
    console_.show(report::terminal_paragraph(line, 4, console_.style()));
}

void GradingReport::refuse(const std::string& message) {
  has_failure_ = true;
  console_.tell("gpuhost: " + message);
}

void GradingReport::finish(std::optional<int> stopped_by_signal) {
  results_.complete = !stopped_by_signal;
  const report::Section score = report::score_section(scorer_.score());
  if (!is_batch_) {
    console_.show(report::text_body(results_, console_.style()));
  } else if (!score.items.empty()) {
    console_.show('\n' + report::terminal_section(score, console_.style()));
  }
  console_.tell_where(path_, stopped_by_signal);
}

Exit GradingReport::exit() const {
  if (has_failure_) return Exit::unexpected;
  return skipped_ != 0 && skipped_ == cases_ ? Exit::nothing_ran : Exit::ok;
}

}  // namespace gpuhost::cli
