#include "cli/tuning_report.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/units.hpp"

namespace gpuhost::cli {
namespace {

std::string show_wait(double nanoseconds) {
  const double seconds = std::max(1.0, std::round(nanoseconds / 1e9));
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

void TuningReport::begin(const std::string& path, Results so_far, bool resumed,
                         runner::CasesByBench /*cases_left*/) {
  show_heading(path, std::move(so_far), resumed, "");
  if (!console_.on_terminal()) shown_ns_ = device::now_ns();
}

// What matters most comes first, since a terminal cuts the line off.
std::string TuningReport::progress(const runner::Job& job, double now_ns) const {
  const runner::SearchProgress progress = source_.progress();
  std::optional<double> left_ns = progress.budget_left_ns;
  if (ended_ > 1) {
    const double pace_ns = (now_ns - first_ended_ns_) / static_cast<double>(ended_ - 1);
    const double estimate_ns = pace_ns * static_cast<double>(progress.jobs_left);
    const bool listed = results_.runs.back().search.value().exhaustive;
    if (!left_ns || (listed && estimate_ns < *left_ns)) left_ns = estimate_ns;
  }
  if (progress.search == nullptr)
    return fmt::format("[finals, {} left] {}", progress.jobs_left, job.planned->id);
  const CaseRecord* leader = progress.search->leader();
  return fmt::format(
      "[{} tried{}] {}{}", progress.search->trials().made(),
      left_ns ? ", about " + show_wait(*left_ns) + " left" : "",
      leader == nullptr ? ""
                        : fmt::format("best {} with {} in ", show_duration(leader->time->median_ns),
                                      show_values(leader->tuning)),
      progress.search->candidates().id());
}

// A log, such as a cluster's, has a line now and then.
void TuningReport::start(const runner::Job& job) {
  constexpr double between_drawings_ns = 50e6, between_lines_ns = 10e9;
  const double now = device::now_ns();
  if (now - shown_ns_ < (console_.on_terminal() ? between_drawings_ns : between_lines_ns)) return;
  shown_ns_ = now;
  console_.on_terminal() ? console_.show_progress(progress(job, now))
                         : console_.tell(progress(job, now));
}

void TuningReport::add(CaseRecord record) {
  if (ended_++ == 0) first_ended_ns_ = device::now_ns();
  keep(std::move(record));
}

void TuningReport::finish(std::optional<int> stopped_by_signal) {
  results_.complete = !stopped_by_signal;
  if (results_.complete) results_.winners = source_.winners();
  analysis::fold_searches(results_);
  console_.show(report::text_body(results_, console_.style()));
  console_.tell_where(path_, stopped_by_signal);
}

}  // namespace gpuhost::cli
