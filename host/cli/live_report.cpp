#include "cli/live_report.hpp"

#include <fmt/core.h>

#include <utility>

namespace gpuhost::cli {

LiveReport::LiveReport(const scenario::Plan& plan, Display display, bool results_on_stdout)
    : ConsoleReport(std::move(display), results_on_stdout) {
  for (const scenario::Bench& bench : plan.benches) unprinted_.push_back(bench.record.name);
}

void LiveReport::begin(const std::string& path, Results so_far, bool resumed,
                       runner::CasesByBench cases_left) {
  cases_left_ = std::move(cases_left);
  total_ = runner::total(cases_left_);
  show_heading(path, std::move(so_far), resumed, fmt::format(", {} left", total_));
  print_finished_benches();
}

void LiveReport::start(const runner::Job& job) {
  console_.show_progress(fmt::format("[{}/{}] {}", ++started_, total_, job.planned->id));
}

void LiveReport::add(CaseRecord record) {
  --cases_left_[record.bench];
  keep(std::move(record));
  print_finished_benches();
}

void LiveReport::print_finished_benches() {
  for (; !unprinted_.empty() && cases_left_[unprinted_.front()] == 0; unprinted_.pop_front())
    console_.show(report::text_bench(results_, unprinted_.front(), console_.style()));
}

void LiveReport::finish(std::optional<int> stopped_by_signal) {
  results_.complete = !stopped_by_signal;
  cases_left_.clear();
  print_finished_benches();
  console_.show(report::text_summary(results_, console_.style()));
  console_.tell_where(path_, stopped_by_signal);
}

}  // namespace gpuhost::cli
