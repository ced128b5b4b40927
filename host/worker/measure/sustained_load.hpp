// A card can draw more than its power cap for a tenth of a second or so, which is as long as a
// burst of samples lasts. A sustained load gives a launch's time once that is over. Launches run
// back to back on one draw, and each window of a second is one sample (device/load_windows.hpp).
// Power is the whole card's, and a launch's energy is that times the median.
#pragma once

#include "worker/measure/sampling.hpp"

namespace gpuhost::worker {

// After the samples of a `burst`: launches back to back until time and power have settled, and
// checks the last launch. Throws CaseFailure.
device::SustainedLoad sustain_load(Launcher& launcher, const Timing& burst, device::LoadPlan plan);

// With the load's figures in place of those of the samples.
Measurement under_load(Measurement burst, const device::SustainedLoad& load);

}  // namespace gpuhost::worker
