// Tests a problem that somebody else wrote, after a solution to it has passed.
#pragma once

#include "worker/case_run.hpp"

namespace gpuhost::worker {

// Makes a checked launch on a signed draw, if the plugin has one, and notes which trivial answers
// verify accepts. Throws CaseFailure.
void test_problem(CaseRun& case_run, const device::LaunchSteps& steps, Outcome& outcome);

}  // namespace gpuhost::worker
