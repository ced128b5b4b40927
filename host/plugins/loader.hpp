// Loading runs a plugin's code, which may crash or hang, so only a worker does it.
#pragma once

#include <string>
#include <vector>

#include "gpuhost/abi.h"
#include "plugins/descriptor.hpp"

namespace gpuhost::plugins {

struct LoadedPlugin {
  PluginInfo info;
  std::vector<gpuhost_variant> variants;  // as info.variants
};

// Both throw InputError with the cause. A library is never unloaded.
LoadedPlugin load_plugin(const std::string& path);
LoadedPlugin read_descriptor(const gpuhost_plugin* descriptor);

}  // namespace gpuhost::plugins
