// The files that no output may replace. Each protect_ function throws InputError if `path` is one.
#pragma once

#include <string>

#include "results/record.hpp"

namespace gpuhost::cli {

bool holds_results(const std::string& path);
bool names_header(const std::string& path);

// A plugin, a source, a scenario or a data file, by its kind. Not even --force replaces one.
void protect_sources(const std::string& path);

// Those too, but for a header that gpuhost wrote; and a results file, which only a run or a merge
// may replace.
void protect_from_reports(const std::string& path);

// Any that the records of `results` name.
void protect_inputs(const std::string& path, const Results& results);

}  // namespace gpuhost::cli
