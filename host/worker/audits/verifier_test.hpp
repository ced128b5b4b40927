#pragma once

#include <string>
#include <vector>

#include "worker/case_run.hpp"

namespace gpuhost::worker {

// Tests verify itself. After a launch that passed, each output is damaged in several ways, one at a
// time. Returns those that verify accepted.
std::vector<protocol::MissedFault> test_verifier(CaseRun& case_run, std::uint64_t seed);

}  // namespace gpuhost::worker
