// What a tuning found: a section for each search.
#pragma once

#include "analysis/searches.hpp"
#include "report/model/rows.hpp"
#include "report/model/section.hpp"

namespace gpuhost::report {

// What became of a candidate, worded to follow a count. Empty for one that passed.
std::string fate_of(const CaseRecord& record);

// Those that were not skipped.
std::vector<analysis::SearchSummary> shown_searches(const Results& results);

// The winner and its gains, the other finalists, and why the rest failed. `results` have had their
// searches folded, and `benches` are their rows.
Section search_section(const Results& results, const std::vector<BenchRows>& benches,
                       const analysis::SearchSummary& search);

}  // namespace gpuhost::report
