// Saves what a wrong case was given, what it made and what it should have made.
#pragma once

#include <string>

#include "worker/plugin/plugin_case.hpp"

namespace gpuhost::worker {

// As NAME.npy; NAME.before.npy for an in-out as the launch found it; and NAME.expected.npy. Throws
// InputError and CaseFailure.
void save_wrong_case(PluginCase& plugin, const std::string& folder);

}  // namespace gpuhost::worker
