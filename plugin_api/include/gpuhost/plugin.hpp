// The C++17 SDK: all that a plugin includes. It is compiled into the plugin, and uses only abi.h.
// A plugin needs a host at least as new as these headers, and says so to an older one.
//
// Start with GPUHOST_PLUGIN in sdk/descriptor.hpp, then sdk/experiment.hpp.
#pragma once

#include "gpuhost/abi.h"
#include "gpuhost/sdk/buffers.hpp"
#include "gpuhost/sdk/check.hpp"
#include "gpuhost/sdk/constants.hpp"
#include "gpuhost/sdk/descriptor.hpp"
#include "gpuhost/sdk/experiment.hpp"
#include "gpuhost/sdk/host.hpp"
#include "gpuhost/sdk/tolerance.hpp"
