// A bench that has been read but not yet expanded into cases.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "scenario/grid.hpp"
#include "scenario/measure.hpp"
#include "scenario/plan.hpp"

namespace gpuhost::scenario {

struct Draft {
  Bench bench;         // its plugin has no name if it was not found
  std::string origin;  // its file
  Position at;
  std::vector<std::uint32_t> variants;  // in the order to run
  Grid grid;
  std::vector<std::string> swept_tunables;  // those that --set names
  Measure measure;
  Problems refused_settings;  // held back until it is known whether the filter keeps the bench
};

}  // namespace gpuhost::scenario
