// Searches made by hand. Results that hold them are folded before they are reported.
#pragma once

#include "analysis/searches.hpp"
#include "core/case_id.hpp"
#include "made_up.hpp"

namespace testing {

inline std::vector<Param> block(std::int64_t x, std::int64_t y) { return {{"BX", x}, {"BY", y}}; }

// The reference lasts until the next case is added.
inline CaseRecord& add_trial(Results& results, const std::vector<Param>& tuning, double nanoseconds,
                             const std::vector<Param>& params = {}) {
  CaseRecord& record = add_case(results, "tiled", nanoseconds, params);
  record.id += gpuhost::configuration_name(tuning);
  record.tuning = tuning;
  record.candidate.emplace().stage = gpuhost::Stage::trial;
  return record;
}

// Returns the last of its repeats.
inline CaseRecord& add_finals(Results& results, const std::vector<Param>& tuning,
                              double nanoseconds, const std::vector<Param>& params = {}) {
  for (int repeat = 0; repeat < gpuhost::analysis::final_repeats; ++repeat) {
    CaseRecord& record = add_trial(results, tuning, nanoseconds, params);
    record.candidate->stage = gpuhost::Stage::final;
    record.repeat = repeat;
  }
  return results.cases.back();
}

inline CaseRecord& fail_to_compile(CaseRecord& record, const std::string& message) {
  record.cause = gpuhost::Cause::compiler;
  return fail(record, Status::error, message, true);
}

// Some 3 kB in 40 lines, of which only the 30th names `symbol`.
inline std::string compiler_message(const std::string& symbol) {
  std::string message;
  for (int line = 1; line <= 40; ++line) {
    message += "tiled.cu(" + std::to_string(line) + "): " +
               (line == 30 ? "identifier " + symbol + " is undefined\n"
                           : "note: while instantiating a template that has a rather long name\n");
  }
  return message;
}

inline Results folded(Results results) {
  gpuhost::analysis::fold_searches(results);
  return results;
}

}  // namespace testing
