// The results file of `gpuhost run`: its name, its run line, and what a resumed one already holds.
#pragma once

#include "cli/command.hpp"
#include "results/file.hpp"
#include "runner/schedule.hpp"

namespace gpuhost {

// Identifies the selected cases. Take it before sharding.
std::string plan_hash(const Plan& plan);

// Adds to `run` what the plan and the machine say.
void describe_run(RunRecord& run, const Plan& plan, const Inventory& inventory,
                  const Targets& targets);

struct RunFile {
  std::string path;
  ResultsWriter writer;
};

// Opens --out, or else a new file under gpuhost-results/. Throws InputError, leaving a file that
// exists untouched, if it may be neither overwritten nor resumed.
RunFile open_run_file(const Arguments& arguments, const RunRecord& run);

// Removes the jobs that `earlier` has a record of.
void drop_finished(std::vector<Job>& jobs, const Results& earlier);

}  // namespace gpuhost
