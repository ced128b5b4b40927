// The keys of a bench that name variants: `variants`, `expect` and `baseline`.
#pragma once

#include <vector>

#include "scenario/draft.hpp"

namespace gpuhost::scenario {

// Fills in those parts of `draft`, whose plugin is known.
void read_variant_keys(const Node& table, Draft& draft, const std::vector<Draft>& earlier,
                       Problems& problems);

}  // namespace gpuhost::scenario
