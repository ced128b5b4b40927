// Holds a run to the builds of its plugins that its record names.
#pragma once

#include <map>
#include <string>

#include "scenario/plan.hpp"

namespace gpuhost::runner {

class PluginBuilds {
 public:
  // Reads each plugin's file, and the sources that it names. Throws InputError.
  explicit PluginBuilds(const scenario::Plan& plan);

  const std::vector<FileRecord>& records() const { return records_; }

  // Whether its files have been left alone since this was last asked. If not, a worker may have
  // seen other contents meanwhile. Throws std::runtime_error if they hold another build now.
  bool untouched(const plugins::PluginInfo& plugin);

 private:
  bool file_untouched(const std::string& path);

  std::vector<FileRecord> records_;
  std::map<std::string, std::string> stamps_;  // by path
};

}  // namespace gpuhost::runner
