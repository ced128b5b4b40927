// An interpreter as a worker. Python runs in the user's own interpreter, which loads this library
// through ctypes and gives it a descriptor, as any plugin would. So one wheel serves every version
// of Python, and the package neither times nor compares.
#include <sys/wait.h>

#include <filesystem>

#include "core/input_error.hpp"
#include "core/keeper.hpp"
#include "library/attached.hpp"
#include "library/library.h"
#include "worker/process_state.hpp"
#include "worker/worker.hpp"

namespace {

gpuhost::worker::Worker* attached = nullptr;  // lasts as long as the process

bool has_one_thread() {
  std::error_code ignored;
  return std::distance(std::filesystem::directory_iterator("/proc/self/task", ignored), {}) == 1;
}

}  // namespace

gpuhost::worker::Session& gpuhost::library::attached_session() { return attached->session(); }

void gpuhost_attach(int socket, int status_page, gpuhost_loader load) {
  using namespace gpuhost;
  attached = new worker::Worker(socket, status_page, [load](const std::string& path) {
    const char* cause = nullptr;
    const gpuhost_plugin* descriptor = load(path.c_str(), &cause);
    if (cause != nullptr) throw InputError(cause);
    return descriptor != nullptr ? plugins::read_descriptor(descriptor) : plugins::LoadedPlugin{};
  });
  attached->session().interpreted = true;
}

int gpuhost_serve_one() {
  if (!attached->serve_one()) return attached->session().status_page.renewing ? -2 : -1;
  const auto& device = attached->session().device;
  if (!device) return 0;
  return device->record().kind == gpuhost::DeviceKind::cpu ? GPUHOST_DEVICE_CPU
                                                           : GPUHOST_DEVICE_CUDA;
}

int gpuhost_can_fork() {
  if (gpuhost::worker::has_children()) return 0;
  if (has_one_thread()) return 1;
  // OpenBLAS ends its threads before any fork, and starts them again when it needs them.
  const pid_t trial = fork();
  if (trial == 0) _exit(0);
  if (trial > 0) waitpid(trial, nullptr, 0);
  return gpuhost::worker::holds_once_threads_end(has_one_thread) ? 1 : 0;
}

void gpuhost_forked(int child) {
  if (child == 0) return gpuhost::worker::tie_to_parent();
  const gpuhost::ExitStatus status = gpuhost::keep(child, true);
  gpuhost::protocol::StatusPage& page = attached->session().status_page;
  if (!page.renewing.exchange(false)) gpuhost::end_as(status);
  page.phase = gpuhost::protocol::Phase::load;
  page.compiling = true;
  page.fault_address = 0;
}

void gpuhost_set_changed() { attached->session().interpreter_changed = true; }

void gpuhost_restart_timeout() { ++attached->session().status_page.lap; }

void gpuhost_set_compiling(int compiling) {
  attached->session().status_page.compiling = compiling != 0;
}
