// A whole run: cases from a source, through workers, into a results file.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "runner/case_source.hpp"
#include "runner/run_file.hpp"

namespace gpuhost::runner {

struct RunOptions {
  RunRecord record;  // what the user chose: the seed, the mode, the repeats, the shard and so on
  RunFileOptions file;
  std::optional<std::vector<std::string>> counters;  // if any are to be read, those named
  // Make the options before any worker loads a plugin.
  std::chrono::system_clock::time_point began = std::chrono::system_clock::now();
  std::string save_folder;  // for the buffers of wrong cases; empty for none
};

// Is told of a run as it goes. No two of its members are called at the same time.
class RunObserver {
 public:
  virtual ~RunObserver() = default;
  // `so_far` holds this run's own record, and all that the file held if it was `resumed`.
  virtual void begin(const std::string& path, Results so_far, bool resumed,
                     CasesByBench cases_left) = 0;
  virtual void start(const Job& job) = 0;
  virtual void add(CaseRecord record) = 0;
  virtual void warn(const std::string& message) = 0;
  virtual void finish(std::optional<int> stopped_by_signal) = 0;
};

// Throws InputError, and Stopped, which leaves the file ready to be resumed.
void run(const scenario::Plan& plan, const Targets& targets, const RunOptions& options,
         CaseSource& source, WorkerPool& workers, RunObserver& observer);

}  // namespace gpuhost::runner
