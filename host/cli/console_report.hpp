// What `run` and `tune` both do as they go: keep the results, and show their heading.
#pragma once

#include <string>
#include <utility>

#include "cli/console.hpp"
#include "runner/run.hpp"

namespace gpuhost::cli {

class ConsoleReport : public runner::RunObserver {
 public:
  ConsoleReport(Display display, bool results_on_stdout) : console_(results_on_stdout) {
    results_.display = std::move(display);
  }

  void warn(const std::string& message) override { console_.warn(message); }
  const Results& results() const { return results_; }

 protected:
  // `left` follows the count of the cases that a resumed file holds.
  void show_heading(const std::string& path, Results so_far, bool resumed, const std::string& left);
  void keep(CaseRecord record);

  Console console_;
  std::string path_;
  Results results_;
};

}  // namespace gpuhost::cli
