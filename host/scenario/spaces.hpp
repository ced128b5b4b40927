// Narrowing the spaces of a bench's variants: the keys `tune` and `where`, and --set.
#pragma once

#include <string>
#include <vector>

#include "scenario/draft.hpp"
#include "tuning/expression.hpp"

namespace gpuhost::scenario {

// Of the variants that the bench runs, each once.
std::vector<std::string> tunable_names(const Draft& draft);

// Keeps the values that `node` gives of the tunable that it names, in each variant that has one. A
// variant that is left with none no longer runs. Throws ScenarioError.
void narrow_tunable(const Node& node, Draft& draft, SweepAllowance& allowance, Problems& problems);

void read_space_keys(const Node& table, Draft& draft, SweepAllowance& allowance,
                     Problems& problems);

// Text, or a whole number. Throws ScenarioError.
tuning::Expression read_expression(const Node& node, const std::vector<Param>& scope);

}  // namespace gpuhost::scenario
