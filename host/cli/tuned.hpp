// run --tuned: a tuning's winners, in place of the tunables' first values.
#pragma once

#include <string>
#include <vector>

#include "runner/targets.hpp"
#include "scenario/plan.hpp"

namespace gpuhost::cli {

// `path` holds results, or exported winners. A tunable that `settings` name keeps what they give
// it. Warns of each case that has no winner. Throws InputError.
void apply_winners(scenario::Plan& plan, const std::string& path, const runner::Targets& targets,
                   const std::vector<std::string>& settings);

}  // namespace gpuhost::cli
