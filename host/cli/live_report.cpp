#include "cli/live_report.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "cli/output.hpp"
#include "core/strings.hpp"
#include "core/unicode.hpp"

namespace gpuhost::cli {
namespace {

bool can_redraw(int fd) { return isatty(fd) != 0 && environment("TERM") != "dumb"; }

std::size_t columns_of(int fd) {
  winsize size{};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 20 ? size.ws_col : 80;
}

void tell_user(const std::string& line) { std::fputs((printable(line) + "\n").c_str(), stderr); }

}  // namespace

LiveReport::LiveReport(const scenario::Plan& plan, Display display, bool results_on_stdout)
    : display_(std::move(display)),
      results_on_stdout_(results_on_stdout),
      style_(report::style_for(results_on_stdout ? STDERR_FILENO : STDOUT_FILENO)),
      on_terminal_(can_redraw(STDERR_FILENO)) {
  for (const scenario::Bench& bench : plan.benches) unprinted_.push_back(bench.record.name);
}

void LiveReport::begin(const std::string& path, Results so_far, bool resumed,
                       runner::CasesByBench cases_left) {
  path_ = path;
  results_ = std::move(so_far);
  results_.display = display_;
  cases_left_ = std::move(cases_left);
  total_ = runner::total(cases_left_);
  if (resumed) {
    tell_user(fmt::format("Resuming {}: {} done, {} left.", path,
                          counted(results_.cases.size(), "case"), total_));
  }
  show(report::text_heading(results_, style_));
  print_finished_benches();
}

void LiveReport::clear_progress() {
  if (std::exchange(progress_shown_, false)) std::fputs("\r\x1b[K", stderr);
}

void LiveReport::show(const std::string& text) {
  clear_progress();
  if (results_on_stdout_) {
    std::fputs(text.c_str(), stderr);
  } else {
    print(text);
  }
}

void LiveReport::start(const runner::Job& job) {
  ++started_;
  if (!on_terminal_) return;
  const std::string line = printable(fmt::format("[{}/{}] {}", started_, total_, job.planned->id));
  clear_progress();
  // A line that wrapped could not be erased.
  std::fputs(std::string(fitting_start(line, columns_of(STDERR_FILENO) - 1)).c_str(), stderr);
  progress_shown_ = true;
}

void LiveReport::add(CaseRecord record) {
  --cases_left_[record.bench];
  record.run = results_.runs.size() - 1;
  if (record.time) record.time->drop_samples();  // they are in the file
  results_.cases.push_back(std::move(record));
  print_finished_benches();
}

void LiveReport::print_finished_benches() {
  for (; !unprinted_.empty() && cases_left_[unprinted_.front()] == 0; unprinted_.pop_front()) {
    show(report::text_bench(results_, unprinted_.front(), style_));
  }
}

void LiveReport::warn(const std::string& message) {
  if (!warned_.insert(message).second) return;
  clear_progress();
  cli::warn(message);
}

void LiveReport::finish(std::optional<int> stopped_by_signal) {
  results_.complete = !stopped_by_signal;
  cases_left_.clear();
  print_finished_benches();
  show(report::text_summary(results_, style_));
  if (results_on_stdout_) return;
  tell_user(stopped_by_signal
                ? fmt::format("Stopped by signal {}. To go on, add: --out {} --resume",
                              *stopped_by_signal, path_)
                : "Results are in " + path_);
}

}  // namespace gpuhost::cli
