// CUPTI, the library behind the trace and the counters.
#pragma once

#include <cupti_result.h>

#include "device/cuda/library.hpp"

namespace gpuhost::device {

// The file that GPUHOST_CUPTI names, or one that is loaded, or the toolkit's. Throws Unavailable.
Library open_cupti();

// The same, with the library that counters need, which is slow to load.
Library open_cupti_for_counters();

// Throws Unavailable, with CUPTI's name for the error.
void require_cupti(const Library& library, CUptiResult result);

}  // namespace gpuhost::device
