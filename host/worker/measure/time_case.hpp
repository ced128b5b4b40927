// The stages in which a case is timed. Each throws CaseFailure.
//
// Two untimed launches come first. Then the case is sampled, untraced if tracing would slow it, and
// makes any launches that are still needed to catch races. A sustained load follows if one is asked
// for; then the check for a remembered answer; and last the time per call.
#pragma once

#include "worker/measure/sampling.hpp"

namespace gpuhost::worker {

// Before the plugin is called. Null if the plan times nothing.
std::unique_ptr<device::Stopwatch> stopwatch_for(device::Device& device, const CasePlan& plan);

// Of a case that has begun. It makes the launcher's concluding checks too.
Measurement time_case(Launcher& launcher, device::Stopwatch& stopwatch);

// In checked launches of their own; none if the device refuses.
std::vector<Metric> read_counters(Launcher& launcher);

}  // namespace gpuhost::worker
