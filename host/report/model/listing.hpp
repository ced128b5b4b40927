// Every record with what follows from it, for the formats that programs read.
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "results/record.hpp"

namespace gpuhost::report {

struct Listed {
  const CaseRecord* record = nullptr;
  const Timing* time = nullptr;                   // null also if another repeat of the case failed
  std::optional<double> speed_up, call_speed_up;  // over all its repeats
};

// In the order of the file.
std::vector<Listed> list_records(const Results& results);

// Always the same names, in the same order.
using Rates = std::array<std::pair<std::string_view, std::optional<double>>, 5>;
Rates rates_of(const Results& results, const Listed& listed);

}  // namespace gpuhost::report
