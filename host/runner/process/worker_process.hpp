// A worker as the system sees it: a process, with a socket, a pipe for what it prints, and a page.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/descriptor.hpp"
#include "core/process.hpp"
#include "protocol/status_page.hpp"

namespace gpuhost::runner {

struct Launcher {
  std::vector<std::string> prefix;  // a program that starts the worker, such as a sanitizer
  bool interactive = false;         // it keeps the terminal, for a debugger
  // For a Python plugin: the interpreter and its script, and what follows the two descriptors.
  std::vector<std::string> interpreter, arguments;
};

// For a worker that can load the file at `plugin`. Throws InputError if it needs an interpreter,
// and there is none.
Launcher launcher_for(const std::string& plugin);
Launcher python_launcher();

struct WorkerProcess {
  Descriptor channel, output;
  std::shared_ptr<const protocol::StatusPage> status_page;
  std::unique_ptr<KeptProcess> process;
};

// A worker's own ends of those three.
struct WorkerEnds {
  Descriptor channel, output, status_page;
};

// Gives `worker` all but its process.
WorkerEnds connect_worker(WorkerProcess& worker);

std::pair<Descriptor, Descriptor> socket_pair();

WorkerProcess start_worker(const Launcher& launcher);

}  // namespace gpuhost::runner
