#include "cli/console.hpp"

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

}  // namespace

Console::Console(bool results_on_stdout)
    : results_on_stdout_(results_on_stdout),
      style_(report::style_for(results_on_stdout ? STDERR_FILENO : STDOUT_FILENO)),
      on_terminal_(can_redraw(STDERR_FILENO)) {}

void Console::clear_progress() {
  if (std::exchange(progress_shown_, false)) std::fputs("\r\x1b[K", stderr);
}

void Console::show(const std::string& text) {
  clear_progress();
  if (results_on_stdout_) {
    std::fputs(text.c_str(), stderr);
  } else {
    print(text);
  }
}

void Console::tell(const std::string& line) {
  clear_progress();
  std::fputs((printable(line) + "\n").c_str(), stderr);
}

void Console::show_progress(const std::string& line) {
  if (!on_terminal_) return;
  clear_progress();
  // A line that wrapped could not be erased.
  std::fputs(std::string(fitting_start(printable(line), columns_of(STDERR_FILENO) - 1)).c_str(),
             stderr);
  progress_shown_ = true;
}

void Console::warn(const std::string& message) {
  if (!warned_.insert(message).second) return;
  clear_progress();
  cli::warn(message);
}

void Console::tell_where(const std::string& results_path, std::optional<int> stopped_by_signal) {
  if (results_on_stdout_) return;
  tell(stopped_by_signal ? fmt::format("Stopped by signal {}. To go on, add: --out {} --resume",
                                       *stopped_by_signal, results_path)
                         : "Results are in " + results_path);
}

}  // namespace gpuhost::cli
