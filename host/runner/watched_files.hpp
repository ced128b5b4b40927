// Watches the code and the data that a run's records name, so that no case is recorded under the
// hash of a file other than the one that it read.
#pragma once

#include <chrono>
#include <map>
#include <stdexcept>
#include <string>

#include "scenario/plan.hpp"

namespace gpuhost::runner {

// For a run that must stop, since one of its files is no longer what its records say.
std::runtime_error file_changed(const std::string& path, bool is_gone);

class WatchedFiles {
 public:
  using Time = std::chrono::system_clock::time_point;

  // Reads each plugin's file, and the sources that it names. No worker began before `since`. Throws
  // InputError.
  WatchedFiles(const scenario::Plan& plan, Time since);

  // For the run's line.
  const std::vector<FileRecord>& records() const { return records_; }

  // Takes in the sources of a resumed file's cases. Returns a sentence for each that has changed.
  std::vector<std::string> resume(const Results& earlier, const scenario::Plan& plan);

  // Completes the sources of a case that began at `since`, and watches them from now on.
  void admit(const plugins::PluginInfo& plugin, std::vector<FileRecord>& sources, Time since);

  // Whether the files of a plugin have been left alone since this was last asked. If not, a worker
  // may have seen other contents meanwhile. Throws std::runtime_error if one holds others now.
  bool untouched(const plugins::PluginInfo& plugin);

 private:
  struct File {
    std::string hash, stamp;
    bool is_in_run_record = false;  // so that no case need list it
  };

  File& watch(const plugins::PluginInfo& plugin, const std::string& path, Time since);

  std::vector<FileRecord> records_;
  std::map<std::string, std::map<std::string, File>> files_;  // by the plugin's path, and their own
};

}  // namespace gpuhost::runner
