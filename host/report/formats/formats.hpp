// Whole reports. docs/reference/reports.md describes each format.
#pragma once

#include <string>
#include <string_view>

#include "results/record.hpp"

namespace gpuhost::report {

std::string markdown_report(const Results& results);
std::string csv_report(const Results& results);
std::string json_report(const Results& results);
std::string junit_report(const Results& results);
std::string gbench_report(const Results& results);
std::string html_report(const Results& results);

// A tuning's winners alone. Both throw InputError if there are none.
std::string winners_json(const Results& results);
std::string winners_header(const Results& results);

constexpr std::string_view winners_header_start =
    "// The winners of a `gpuhost tune`.\n#pragma once\n";

// Whether it has only such lines as winners_header writes.
bool is_winners_header(const std::string& text);

}  // namespace gpuhost::report
