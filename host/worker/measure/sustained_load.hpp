#pragma once

#include "worker/measure/sampling.hpp"

namespace gpuhost::worker {

// After the samples of a `burst`: launches back to back until time and power have settled, and
// checks the last launch. Throws CaseFailure.
device::SustainedLoad sustain_load(Launcher& launcher, const Timing& burst, device::LoadPlan plan);

// With the load's figures in place of those of the samples.
Measurement under_load(Measurement burst, const device::SustainedLoad& load);

}  // namespace gpuhost::worker
