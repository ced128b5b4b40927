// What the hardware counters show of why one case is slower than another.
#pragma once

#include <string>
#include <vector>

#include "results/record.hpp"

namespace gpuhost::analysis {

// A phrase for each way in which `record` does much worse than `baseline`.
std::vector<std::string> contrast(const CaseRecord& record, const CaseRecord& baseline);

}  // namespace gpuhost::analysis
