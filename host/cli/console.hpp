// Where a run speaks as it goes: tables, warnings, and on a terminal, a line of progress.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "report/formats/text.hpp"

namespace gpuhost::cli {

class Console {
 public:
  // The tables go to standard output, unless the results themselves do.
  explicit Console(bool results_on_stdout);
  ~Console() { clear_progress(); }
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  report::TextStyle style() const { return style_; }
  bool on_terminal() const { return on_terminal_; }

  void show(const std::string& text);
  // One line, on standard error.
  void tell(const std::string& line);
  // It stands until anything else is shown. Only a terminal has it.
  void show_progress(const std::string& line);
  // Each once.
  void warn(const std::string& message);
  void tell_where(const std::string& results_path, std::optional<int> stopped_by_signal);

 private:
  void clear_progress();

  bool results_on_stdout_;
  report::TextStyle style_;
  std::set<std::string> warned_;
  bool on_terminal_, progress_shown_ = false;
};

}  // namespace gpuhost::cli
