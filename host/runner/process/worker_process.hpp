// A worker as the system sees it: a process, with a socket, a pipe for what it prints, and a page.
#pragma once

#include <memory>
#include <string>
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

// For a worker that can load the file at `plugin`. The Python files in `solutions` make that a
// problem to grade. Throws InputError if it needs an interpreter, and there is none.
Launcher launcher_for(const std::string& plugin, const std::vector<std::string>& solutions = {});

struct WorkerProcess {
  Descriptor channel, output;
  std::shared_ptr<const protocol::StatusPage> status_page;
  std::unique_ptr<Process> process;
};

WorkerProcess start_worker(const Launcher& launcher);

}  // namespace gpuhost::runner
