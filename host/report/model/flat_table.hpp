// One row for each record, and one column for each figure: for CSV, and for Python.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "results/record.hpp"

namespace gpuhost::report {

// Nothing; a finite figure; a count; or text, a flag or a parameter's value.
using FlatCell = std::variant<std::monostate, double, std::uint64_t, Value>;
using FlatRow = std::vector<FlatCell>;

// docs/reports.md lists them.
std::vector<std::string> flat_columns(const Results& results);
// In the order of the file.
void for_each_flat_row(const Results& results, const std::function<void(const FlatRow&)>& take);

}  // namespace gpuhost::report
