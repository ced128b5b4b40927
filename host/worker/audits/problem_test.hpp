// Tests a problem, after a variant has passed: would something that computes nothing pass too?
#pragma once

#include "worker/case_run.hpp"

namespace gpuhost::worker {

// On the draw that the buffers hold. It leaves the results damaged. Throws CaseFailure.
bool accepts_zeros(CaseRun& case_run);

// For a problem that somebody else wrote. Makes a checked launch on a signed draw, if the plugin
// has one, and notes which trivial answers verify accepts. Throws CaseFailure.
void test_problem(CaseRun& case_run, const device::LaunchSteps& steps, Outcome& outcome);

}  // namespace gpuhost::worker
