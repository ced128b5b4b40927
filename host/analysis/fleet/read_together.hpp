#pragma once

#include <string>
#include <vector>

#include "results/reader.hpp"

namespace gpuhost::analysis {

// Reads one or more results files as if they were one. Where that joins several runs, it is
// incomplete if a shard or a case is missing, with a warning that says which. Throws InputError.
Results read_together(const std::vector<std::string>& paths, results::Samples samples);

}  // namespace gpuhost::analysis
