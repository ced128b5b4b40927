// The questions that the host puts to a plugin's verify. Each throws CaseFailure.
#pragma once

#include "worker/plugin/plugin_case.hpp"

namespace gpuhost::worker {

// Why the results are wrong, if they are. It runs the reference as often as a verdict takes.
std::optional<device::CaseFailure> judge_results(PluginCase& plugin);

// Whether it passes what the buffers hold now, which may have been damaged on purpose.
bool accepts(PluginCase& plugin);

// After setup: proves that verify can fail, by showing it poisoned results.
void require_poison_rejected(PluginCase& plugin);

// After a wrong launch: gets the values that it expected.
void ask_expected(PluginCase& plugin, ExpectedSink sink);

}  // namespace gpuhost::worker
