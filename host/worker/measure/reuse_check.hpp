#pragma once

#include "worker/measure/sampling.hpp"

namespace gpuhost::worker {

// After sampling: finds whether the samples were quick because their inputs had been seen before.
// If so, what it returns has time.reuse, and with fresh inputs other samples, each from a draw of
// its own. Throws CaseFailure.
Measurement check_reuse(Launcher& launcher, Sampler& sampler, const Sampling& limits,
                        Measurement measurement);

}  // namespace gpuhost::worker
