// One part of a plan, for --shard.
#pragma once

#include <string>
#include <vector>

#include "scenario/plan.hpp"

namespace gpuhost::runner {

// "2/8", or "slurm" for this process's among a job array's jobs and srun's tasks. Throws
// InputError.
Shard parse_shard(const std::string& text);

// For groups of so many cases, whether each is the shard's.
std::vector<bool> deal(const std::vector<std::size_t>& sizes, Shard shard);

// Keeps one shard's cases. A point's variants stay together if their bench has a baseline.
void keep_shard(scenario::Plan& plan, Shard shard);

}  // namespace gpuhost::runner
