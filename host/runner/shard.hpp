// One part of a plan, for --shard. The split depends only on the cases, so shards need not talk to
// each other. It evens out their number, since their times are not known beforehand.
#pragma once

#include <string>
#include <vector>

#include "scenario/plan.hpp"

namespace gpuhost::runner {

// "2/8", or "slurm" for this process's among a job array's jobs and srun's tasks. Throws
// InputError.
Shard parse_shard(const std::string& text);

// Shares out groups of cases with these `sizes`. Returns whether each goes to `shard`.
std::vector<bool> deal(const std::vector<std::size_t>& sizes, Shard shard);

// Keeps one shard's cases. A point's variants stay together if their bench has a baseline.
void keep_shard(scenario::Plan& plan, Shard shard);

}  // namespace gpuhost::runner
