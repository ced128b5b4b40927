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

// Gives the columns' titles, and then each row in the file's order.
void visit_flat_table(const Results& results,
                      const std::function<void(const std::vector<std::string>&)>& take_titles,
                      const std::function<void(const FlatRow&)>& take_row);

}  // namespace gpuhost::report
