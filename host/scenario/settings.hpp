// --set KEY=VALUE: parameters, tunables and [measure] keys, replaced from the command line.
#pragma once

#include <string>
#include <vector>

#include "scenario/draft.hpp"

namespace gpuhost::scenario {

struct Setting {
  std::string origin;  // "--set n=4,8"
  std::string key;
  std::vector<std::string> values;
};

std::vector<Setting> parse_settings(const std::vector<std::string>& words, Problems& problems);

// A value that is refused still takes its place in the ids, so that a filter can tell whether the
// bench, and so the mistake, matters.
void set_params(const std::vector<Setting>& settings, Draft& draft, Problems& problems);

void set_measure(const std::vector<Setting>& settings, Draft& draft, Problems& problems);

// Reports the settings that change none of these benches.
void check_settings_used(const std::vector<Setting>& settings, const std::vector<Draft>& drafts,
                         Problems& problems);

}  // namespace gpuhost::scenario
