// The options of `run`, many of which `tune` and `grade` have too, and what they ask for.
#pragma once

#include "cli/command.hpp"
#include "runner/run.hpp"

namespace gpuhost::cli {

// The option of `run` that has this long name.
Option run_option(const std::string& name);

// These three go by whichever of run's options the command has. They throw InputError.
scenario::Plan read_plan(const Arguments& arguments, runner::WorkerPool& workers,
                         bool for_tuning = false);
runner::PoolOptions pool_options(const Arguments& arguments);
runner::RunOptions run_options(const Arguments& arguments);

// The devices that --device asks for, after begin_inventory(). It prints any warning about them.
runner::Targets targets_of(const Arguments& arguments, runner::WorkerPool& workers);

}  // namespace gpuhost::cli
