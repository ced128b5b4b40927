// The C++17 SDK: all that a plugin includes.
#pragma once

#include "gpuhost/abi.h"
#include "gpuhost/sdk/buffers.hpp"
#include "gpuhost/sdk/check.hpp"
#include "gpuhost/sdk/constants.hpp"
#include "gpuhost/sdk/descriptor.hpp"
#include "gpuhost/sdk/experiment.hpp"
#include "gpuhost/sdk/host.hpp"
#include "gpuhost/sdk/tolerance.hpp"
