// What `run`, `tune` and `grade` share.
#pragma once

#include "cli/command.hpp"
#include "runner/run.hpp"

namespace gpuhost::cli {

// These three go by whichever of run's options the command has. They throw InputError.
scenario::Plan read_plan(const Arguments& arguments, runner::WorkerPool& workers,
                         bool for_tuning = false);
runner::PoolOptions pool_options(const Arguments& arguments);
runner::RunOptions run_options(const Arguments& arguments);

}  // namespace gpuhost::cli
