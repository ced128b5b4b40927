// The tuned values of one case.
#pragma once

#include "plugins/descriptor.hpp"
#include "protocol/messages.hpp"

namespace gpuhost::worker {

// `request`, with a value for each of its variant's tunables, and with all its rules.
protocol::Request configured(protocol::Request request, const plugins::PluginInfo& plugin);

// Throws CaseFailure: skipped if a rule is broken, and else an error if one cannot be evaluated.
void require_rules_kept(const protocol::Request& request);

}  // namespace gpuhost::worker
