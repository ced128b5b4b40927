// Turns a bench into its cases.
#pragma once

#include <vector>

#include "scenario/draft.hpp"
#include "scenario/filter.hpp"

namespace gpuhost::scenario {

// A real, since a mistaken scenario may ask for more than any integer holds.
double count_cases(const Draft& draft);

// Appends the cases that pass `filter`, which may be null, as belonging to bench number `index`.
void expand(const Draft& draft, std::uint32_t index, const Filter* filter,
            std::vector<Case>& cases);

}  // namespace gpuhost::scenario
