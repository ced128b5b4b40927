#pragma once

#include "report/model/rows.hpp"

namespace gpuhost::report {

// Sets each timed row against its baseline, which is among the rows of `holder`: `bench` itself, or
// another. It is taken from the same device; or else, between a CPU and a GPU, from the same host.
void add_speed_ups(BenchRows& bench, const BenchRows& holder);

}  // namespace gpuhost::report
