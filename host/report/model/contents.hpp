// The sections of a report, in their order.
#pragma once

#include <vector>

#include "report/model/rows.hpp"
#include "report/model/section.hpp"

namespace gpuhost::report {

// Titles, devices, versions, and any warnings about the file.
Section heading_section(const Results& results);

// Its table has a row for each of `rows`, which are the bench's table_rows().
Section bench_section(const Results& results, const BenchRows& bench, const std::vector<Row>& rows);

struct SummaryOptions {
  std::size_t most_listed = 10;
  bool with_messages = false;  // of failures, for where their rows are not in sight
  bool with_searches = true;   // unless the caller shows them itself
};

// Findings, searches, the spread between devices, outliers, what was skipped, what was not as
// expected, and a grading's score: those of them that have something to say.
std::vector<Section> summary_sections(const Results& results, const std::vector<BenchRows>& benches,
                                      SummaryOptions options = {});

// All that the runs say of their devices, files and commands.
std::vector<Section> machine_sections(const Results& results);

// The closing line: the cases by status, whether they were as expected, and how many of a tuning's
// configurations were wrong.
Text verdict(const Results& results, const std::vector<BenchRows>& benches);

// Why a row failed or missed its bounds.
std::vector<Text> complaints(const analysis::CaseSummary& row);

// What the plugin printed last, if the case failed.
std::vector<Text> last_output(const CaseRecord& record);

// Whether another timer stood in, and whether the gate could not hold the launch: a sentence each.
std::vector<std::string> timer_caveats(const CaseRecord& record);

// What qualifies a row's time, a sentence each.
std::vector<std::string> caveats(const Row& row);

}  // namespace gpuhost::report
