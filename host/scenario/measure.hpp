// The tables that say how to measure, and what a measurement must reach.
#pragma once

#include <vector>

#include "scenario/document.hpp"
#include "scenario/plan.hpp"

namespace gpuhost::scenario {

struct Measure {
  std::vector<Cache> caches{Cache::cold};
  std::vector<Timer> timers{Timer::trace};
  Sampling sampling;
  double timeout_ns = default_timeout_ns;
};

// `inherited`, with the keys that `table` gives replaced.
Measure read_measure(const Node& table, Measure inherited, Problems& problems);

Bounds read_bounds(const Node& table, Problems& problems);

}  // namespace gpuhost::scenario
