// What a report says of graded solutions.
#pragma once

#include "analysis/score.hpp"
#include "report/model/section.hpp"

namespace gpuhost::report {

// "ok", or with the stage at which it failed: "error (compile)".
std::string graded_status(const CaseRecord& record);

// One case by itself, as a batch shows it once it is known.
Item verdict_item(const CaseRecord& record, const Display& display);

// Empty if nothing was graded.
Section score_section(const analysis::Score& score);

}  // namespace gpuhost::report
