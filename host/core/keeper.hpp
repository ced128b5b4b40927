// A keeper stands between a program and its starter, so that nothing that the program starts can
// outlive it. It may be a fork of a process with threads, so all here makes only system calls.
#pragma once

#include "core/process.hpp"

namespace gpuhost {

// It tells a keeper to end its child. No scheduler or terminal sends this one.
int keeper_signal();

// Waits for `child`. Then, if `clears` or it was told to, it kills all its descendants and waits
// for them too. The caller must be a subreaper.
ExitStatus keep(int child, bool clears);

// Ends this process as that one ended.
[[noreturn]] void end_as(ExitStatus status);

void close_all_descriptors();

}  // namespace gpuhost
