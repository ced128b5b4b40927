#include "runner/process/worker_process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "plugins/file_kinds.hpp"
#include "plugins/install_paths.hpp"
#include "runner/process/programs.hpp"

namespace gpuhost::runner {
namespace {

int checked(int result) { return require_success(result, "cannot start a worker"); }

std::shared_ptr<const protocol::StatusPage> map_status_page(const Descriptor& file) {
  constexpr std::size_t bytes = sizeof(protocol::StatusPage);
  checked(ftruncate(file.get(), bytes));
  void* page = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, file.get(), 0);
  checked(page == MAP_FAILED ? -1 : 0);
  return {static_cast<protocol::StatusPage*>(page), [](void* start) { munmap(start, bytes); }};
}

std::string find_python() {
  const std::string chosen = environment("GPUHOST_PYTHON");
  std::string path = find_program(chosen.empty() ? "python3" : chosen);
  if (!path.empty()) return path;
  throw InputError(chosen.empty() ? "it needs Python, and there is no python3 on PATH; install "
                                    "Python 3.10 or later, or name one in GPUHOST_PYTHON"
                                  : "GPUHOST_PYTHON names " + chosen +
                                        ", which is no program; name a Python 3.10 or later");
}

}  // namespace

Invocation python_invocation() {
  return {.interpreter = {find_python(), "-u", plugins::python_package_dir() / "_start.py"}};
}

Invocation invocation_for(const std::string& plugin) {
  return plugins::is_python_file(plugin) ? python_invocation() : Invocation{};
}

std::pair<Descriptor, Descriptor> socket_pair() {
  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

WorkerEnds connect_worker(WorkerProcess& worker) {
  WorkerEnds theirs;
  std::tie(worker.channel, theirs.channel) = socket_pair();
  int ends[2];
  checked(pipe2(ends, O_CLOEXEC));
  worker.output = Descriptor(ends[0]);
  theirs.output = Descriptor(ends[1]);
  checked(fcntl(worker.output.get(), F_SETFL, O_NONBLOCK));
  theirs.status_page = Descriptor(checked(memfd_create("gpuhost-status", MFD_CLOEXEC)));
  worker.status_page = map_status_page(theirs.status_page);
  return theirs;
}

WorkerProcess start_worker(const Invocation& invocation) {
  WorkerProcess worker;
  const auto [channel, output, page] = connect_worker(worker);
  const Descriptor nothing(checked(open("/dev/null", O_RDONLY | O_CLOEXEC)));

  Spawn spawn{.words = invocation.prefix,
              .descriptors = {{channel.get(), channel.get()}, {page.get(), page.get()}},
              .isolated = !invocation.interactive};
  const auto append = [&](const std::vector<std::string>& words) {
    spawn.words.insert(spawn.words.end(), words.begin(), words.end());
  };
  append(invocation.interpreter);
  // Through /proc, the same executable runs even if it has since been rebuilt.
  spawn.program = spawn.words.empty() ? "/proc/self/exe" : spawn.words[0];
  if (invocation.interpreter.empty())
    append({plugins::executable_path(), protocol::worker_command});
  append({std::to_string(channel.get()), std::to_string(page.get())});
  // A tool that starts the worker would not follow it through a fork.
  if (!invocation.interpreter.empty()) append({invocation.prefix.empty() ? "fork" : "stay"});
  append(invocation.arguments);
  if (!invocation.interactive) {
    spawn.descriptors.insert(spawn.descriptors.end(), {{nothing.get(), STDIN_FILENO},
                                                       {output.get(), STDOUT_FILENO},
                                                       {output.get(), STDERR_FILENO}});
  }
  worker.process = std::make_unique<Process>(std::move(spawn));
  return worker;
}

}  // namespace gpuhost::runner
