// The files that no output may replace. Each protect_ function throws InputError if `path` is one.
#pragma once

#include <string>

#include "results/record.hpp"

namespace gpuhost::cli {

bool holds_results(const std::string& path);
bool names_header(const std::string& path);

// A plugin, a source, a header, a scenario or a data file, by its ending or by being compiled code.
// Not even --force replaces one, since a slip of the shell's completion would lose the user's work.
void protect_sources(const std::string& path);

// The same, except for a header that gpuhost exported and nobody has added to; and also a results
// file, which only a run or a merge may replace.
void protect_from_reports(const std::string& path);

// Any file that the records of `results` name as an input.
void protect_inputs(const std::string& path, const Results& results);

}  // namespace gpuhost::cli
