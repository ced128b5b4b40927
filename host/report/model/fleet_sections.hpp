// How the devices of one model differ. Each section lists at most `most` entries.
#pragma once

#include "analysis/fleet/outliers.hpp"
#include "report/model/section.hpp"

namespace gpuhost::report {

Section spread_section(const analysis::Fleet& fleet, std::size_t most);
Section outliers_section(const analysis::Fleet& fleet, std::size_t most);

}  // namespace gpuhost::report
