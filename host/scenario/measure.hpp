// The tables that say how to measure, what a measurement must reach, and what to show of it.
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

// A bench's `mute` adds to its file's. `codes` are those that findings have.
Display read_display(const Node& table, Display inherited, const std::vector<std::string>& codes,
                     Problems& problems);

}  // namespace gpuhost::scenario
