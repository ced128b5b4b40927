#include "cli/display.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/findings.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"

namespace gpuhost::cli {

Option lessons_option() {
  return {"lessons", "",
          "also show what simpler timers would have read, and the host's time in each launch"};
}

Option kernels_option() {
  return {"kernels", "", "where a launch has several kernels, list each with its time"};
}

Option mute_option() {
  return {"mute",
          "CODE",
          "hide the findings (the notes under a table) with these codes, such as "
          "few_blocks,latency_bound; the results file keeps them",
          {Completion::Kind::words, analysis::finding_codes()},
          true};
}

Display display_of(const Arguments& arguments) {
  Display display{.lessons = arguments.has("lessons"), .kernels = arguments.has("kernels")};
  const std::vector<std::string> known = analysis::finding_codes();
  for (const std::string& list : arguments.values("mute")) {
    for (const std::string& code : split(list, ',')) {
      if (std::ranges::count(known, code) == 0) {
        throw InputError(fmt::format("--mute: no finding has the code \"{}\"{}", printable(code),
                                     suggestion(code, known)));
      }
      display.muted.push_back(code);
    }
  }
  return display;
}

}  // namespace gpuhost::cli
