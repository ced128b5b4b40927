// Which files may be plugins, in order of precedence.
#pragma once

#include <string>
#include <vector>

namespace gpuhost::plugins {

struct Candidates {
  std::vector<std::string> folders;  // those searched
  std::vector<std::string> files;    // absolute, each once
  std::vector<std::string> warnings;
};

// Searches `options` (from --plugin-dir), GPUHOST_PLUGIN_PATH, `scenario_folders`, ./plugins, the
// user's data folder and the shipped folder. Throws InputError if one of `options` is no folder.
Candidates find_candidates(const std::vector<std::string>& options,
                           const std::vector<std::string>& scenario_folders);

// Whether the plugin in `file` is likely to have this name, judged without running any of its code:
// by the file's name, by the name that a Python or kernel file declares, or by the strings in a
// library.
bool may_be_named(const std::string& file, const std::string& name);

}  // namespace gpuhost::plugins
