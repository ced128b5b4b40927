// The values that a scenario gives to one parameter: a single one, a list, or a sweep.
#pragma once

#include <vector>

#include "plugins/descriptor.hpp"
#include "scenario/document.hpp"
#include "scenario/limits.hpp"

namespace gpuhost::scenario {

// How many more values a run's sweeps may produce, which bounds their memory before the cases can
// be counted. Sweeps multiply, so only a run that is far over the limit on cases uses it up.
struct SweepAllowance {
  std::size_t values = 2 * max_cases;
};

// A parameter that takes any value of the type of `example`, which is its default.
plugins::ParamInfo any_value_like(const std::string& name, const Value& example);

// One value of the parameter's type, in its range. Throws ScenarioError.
Value read_value(const Node& node, const plugins::ParamInfo& param);

// The good values, in order, each once. Throws ScenarioError.
std::vector<Value> read_values(const Node& node, const plugins::ParamInfo& param,
                               SweepAllowance& allowance, Problems& problems);

}  // namespace gpuhost::scenario
