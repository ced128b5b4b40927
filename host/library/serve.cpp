// An interpreter as a worker.
#include <sys/wait.h>

#include <filesystem>
#include <thread>

#include "core/input_error.hpp"
#include "core/keeper.hpp"
#include "library/attached.hpp"
#include "library/library.h"
#include "protocol/fields.hpp"
#include "worker/plugin/services.hpp"
#include "worker/worker.hpp"

namespace {

gpuhost::worker::Worker* attached = nullptr;  // lasts as long as the process

struct Pin {
  std::byte room[256]{};
  std::shared_ptr<void> pages;
};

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
  siginfo_t child{};
  if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0) return 0;
  if (has_one_thread()) return 1;
  // OpenBLAS ends its threads before any fork, and starts them again when it needs them.
  const pid_t trial = fork();
  if (trial == 0) _exit(0);
  if (trial > 0) waitpid(trial, nullptr, 0);
  // A thread is listed for a moment after it has been joined.
  for (int look = 0; look < 10 && !has_one_thread(); ++look)
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  return has_one_thread() ? 1 : 0;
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

void gpuhost_remark(const gpuhost_host* host, const char* fell_back, const char* other_layout,
                    int64_t saved_bytes) {
  gpuhost::worker::Remarks& remarks = gpuhost::worker::remarks_of(host);
  remarks.fell_back = fell_back;
  remarks.other_layout = other_layout;
  if (saved_bytes >= 0) remarks.saved_bytes = saved_bytes;
}

const char* gpuhost_steering(const gpuhost_host* host) {
  thread_local std::string text;
  text = gpuhost::one_line(gpuhost::encode(gpuhost::worker::steering_of(host)));
  return text.c_str();
}

void gpuhost_report_triton(const gpuhost_host* host, const char* report) {
  gpuhost::worker::remarks_of(host).triton =
      gpuhost::decode<gpuhost::protocol::TritonReport>(gpuhost::parse_json(report), "report");
}

void gpuhost_restart_timeout() { ++attached->session().status_page.lap; }

void gpuhost_set_hooks(const gpuhost_host* host, const void* hooks) {
  gpuhost::worker::hooks_of(host) = *static_cast<const gpuhost::worker::InterpreterHooks*>(hooks);
}

void gpuhost_set_compiling(int compiling) {
  attached->session().status_page.compiling = compiling != 0;
}

void* gpuhost_pin(const gpuhost_host* host, const gpuhost_buffer* buffer) {
  return new Pin{.pages = gpuhost::worker::pages_of(host, buffer)};
}

void gpuhost_unpin(void* block) { delete static_cast<Pin*>(block); }
