// The variant of one case, and its tuned values.
#pragma once

#include "plugins/loader.hpp"
#include "protocol/messages.hpp"

namespace gpuhost::worker {

// Null if the plugin has none of that name.
const gpuhost_variant* find_variant(const plugins::LoadedPlugin& plugin, const std::string& name);

// `request`, with a value for each of its variant's tunables, and with all its rules.
protocol::Request configured(protocol::Request request, const plugins::PluginInfo& plugin);

// Throws CaseFailure: skipped if a rule is broken, and else an error if one cannot be evaluated.
void require_rules_kept(const protocol::Request& request);

}  // namespace gpuhost::worker
