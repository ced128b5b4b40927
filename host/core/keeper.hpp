// A keeper is a small process between gpuhost and each worker or compiler. When either ends, it
// kills all that the worker started, so nothing is left behind even by SIGKILL. It may be the fork
// of a process with threads, so these functions make only system calls.
#pragma once

#include "core/process.hpp"

namespace gpuhost {

// The signal that tells a keeper to end its child. No scheduler or terminal sends this one.
int keeper_signal();
// Sends it, and wakes the keeper if it has been stopped.
void signal_keeper(int keeper);

// Waits for `child`. Then, if `kills_descendants` or the signal has come, it kills all its
// descendants and waits for them too. The caller must be a subreaper.
ExitStatus keep(int child, bool kills_descendants);

// Ends this process with the same exit code, or by the same signal.
[[noreturn]] void end_as(ExitStatus status);

void close_all_descriptors();

}  // namespace gpuhost
