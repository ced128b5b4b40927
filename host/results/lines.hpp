// The lines of a results file, as text. None has a line break, even at its end.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "results/record.hpp"

namespace gpuhost::results {

// A file's first run has the kind "run", and the others "part".
std::string run_line(const RunRecord& run, bool first = true);
// The same from another file's run line, with the fields that this gpuhost does not know.
std::string copied_run_line(std::string_view text, bool first);
std::string case_line(const CaseRecord& record, const RunRecord& run);
std::string best_line(const BestRecord& best);
inline constexpr std::string_view end_line = R"({"kind":"end"})";
inline constexpr std::string_view end_line_with_gaps = R"({"kind":"end","gaps":true})";

struct EndLine {
  bool gaps = false;  // a merge found shards or cases missing
};
struct UnknownLine {};  // of a kind that a later gpuhost added
using Line = std::variant<UnknownLine, RunRecord, CaseRecord, BestRecord, EndLine>;

enum class Samples { keep, drop };

// Throws InputError, with the cause but not the place, if the text is not a line of results;
// NotJson if it is not even JSON.
Line parse_line(std::string_view text, Samples samples = Samples::keep);

}  // namespace gpuhost::results
