// The columns of a bench's table. Each function adds only those that have something to show.
#pragma once

#include <string>
#include <vector>

#include "report/model/rows.hpp"
#include "report/model/section.hpp"

namespace gpuhost::report {

// A parameter as the scenario set it, or else its default; null if the case has neither.
const Value* value_of(const CaseRecord& record, const std::string& name);

// What varies between the rows. Returns what does not, as phrases for the heading.
std::vector<std::string> add_key_columns(Table& table, const std::vector<Row>& rows,
                                         bool with_host);

// Times, rates, speed-ups, metrics and counters.
void add_figure_columns(Table& table, const std::vector<Row>& rows);

// Whether the rows that are ok, of which there must be one, never asked for the parameter.
bool none_reads(const std::vector<const Row*>& rows, const std::string& name);

}  // namespace gpuhost::report
