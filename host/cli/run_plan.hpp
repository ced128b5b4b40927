// What `run` and `grade` share, once they have a plan.
#pragma once

#include "cli/command.hpp"
#include "runner/run.hpp"

namespace gpuhost::cli {

// From whichever of run's options the command has. Throws InputError.
runner::RunOptions run_options(const Arguments& arguments);

// Runs every case, and prints each table as it is finished. Throws InputError and Stopped.
Exit run_plan(const scenario::Plan& plan, const runner::Targets& targets,
              const runner::RunOptions& options, const Display& display,
              runner::WorkerPool& workers);

}  // namespace gpuhost::cli
