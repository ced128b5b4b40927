// Which cases of a plan are set against which.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "scenario/plan.hpp"

namespace gpuhost::scenario {

// The point_name() of a case, from its cache, its timer, and its values, set or default, for those
// of `names` that its plugin has.
std::string point_among(const Plan& plan, const Case& planned, const std::set<std::string>& names);

// The parameters that each bench sets.
std::vector<std::set<std::string>> parameters_set(const Plan& plan);

// A warning for each bench whose baseline matches none of its cases.
std::vector<std::string> unmatched_baselines(const Plan& plan);

}  // namespace gpuhost::scenario
