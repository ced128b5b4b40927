// Tests a problem, after a variant has passed: would something that computes nothing pass too?
// Each leaves the results damaged, and throws CaseFailure.
#pragma once

#include "worker/launcher.hpp"

namespace gpuhost::worker {

struct ProblemTest {
  bool signed_draw = false;  // the variant was also right on inputs with negative values
  std::vector<TrivialAnswer> trivial_answers;
};

// On the draw that the buffers hold.
ProblemTest try_zeros(PluginCase& plugin);

// For a problem that somebody else wrote. Makes a checked launch on a signed draw and on
// each Variation that the problem has, and notes which trivial answers verify accepts.
ProblemTest test_problem(Launcher& launcher);

}  // namespace gpuhost::worker
