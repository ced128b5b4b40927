// A worker as the system sees it: a process, with a socket, a pipe for what it prints, and a status
// page.
//
// The parent never loads a plugin and never touches CUDA, so no fault of either can lose a run. It
// starts its own executable again as the worker. For a Python plugin it starts the user's
// interpreter, which loads the same code from libgpuhost.so. Workers contain accidents, not
// attacks: a plugin is trusted code.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/descriptor.hpp"
#include "core/process.hpp"
#include "protocol/status_page.hpp"

namespace gpuhost::runner {

// How to start a worker.
struct Invocation {
  std::vector<std::string> prefix;  // a program that starts the worker, such as a sanitizer
  bool interactive = false;         // it keeps the terminal, for a debugger
  // For a Python plugin: the interpreter and its script, and what follows the two descriptors.
  std::vector<std::string> interpreter, arguments;
};

// For a worker that can load the file at `plugin`. Throws InputError if it needs an interpreter,
// and there is none.
Invocation invocation_for(const std::string& plugin);
Invocation python_invocation();

struct WorkerProcess {
  Descriptor channel, output;
  std::shared_ptr<const protocol::StatusPage> status_page;
  std::unique_ptr<KeptProcess> process;
};

// The worker's side of the socket, the pipe and the page.
struct WorkerEnds {
  Descriptor channel, output, status_page;
};

// Gives `worker` all but its process.
WorkerEnds connect_worker(WorkerProcess& worker);

std::pair<Descriptor, Descriptor> socket_pair();

WorkerProcess start_worker(const Invocation& invocation);

}  // namespace gpuhost::runner
