// The options that choose what a command's tables show.
#pragma once

#include "cli/command.hpp"
#include "results/record.hpp"

namespace gpuhost::cli {

Option lessons_option();
Option kernels_option();
Option mute_option();

// Throws InputError for a code that no finding has.
Display display_of(const Arguments& arguments);

}  // namespace gpuhost::cli
