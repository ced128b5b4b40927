#pragma once

#include "worker/case_run.hpp"
#include "worker/measure/sampling.hpp"

namespace gpuhost::worker {

// After sampling: finds whether the samples were quick because their inputs had been seen before.
// It sets outcome.time->reuse if so, and with fresh inputs takes the samples again, each on a draw
// of its own. Throws CaseFailure.
void check_reuse(CaseRun& case_run, const Sampler& sampler, const Sampling& limits,
                 Outcome& outcome);

}  // namespace gpuhost::worker
