#pragma once

#include <string>
#include <vector>

#include "worker/plugin/plugin_case.hpp"

namespace gpuhost::worker {

// Tests verify itself. After a launch that passed, each output is damaged in several ways, one at a
// time. Returns those that verify accepted.
std::vector<protocol::MissedFault> test_verifier(PluginCase& plugin);

}  // namespace gpuhost::worker
