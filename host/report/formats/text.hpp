// The report for a terminal, in the three parts that a run prints as it goes.
#pragma once

#include <string>

#include "results/record.hpp"

namespace gpuhost::report {

struct TextStyle {
  bool color = false;
  int width = 100;
};

// Colour only on a terminal, and not with NO_COLOR or TERM=dumb.
TextStyle style_for(int fd);

// Titles, devices and versions, from the runs alone.
std::string text_heading(const Results& results, TextStyle style);

// One bench's table, after a blank line; empty if it has no cases. It needs no samples.
std::string text_bench(const Results& results, const std::string& bench, TextStyle style);

// Findings, outliers, what was not as expected, why cases were skipped, and the counts. The
// messages of failures are for a reader who has not had the tables.
std::string text_summary(const Results& results, TextStyle style, bool with_messages = false);

// Every bench and the summary; and those after the heading.
std::string text_body(const Results& results, TextStyle style);
std::string text_report(const Results& results, TextStyle style);

}  // namespace gpuhost::report
