// An interpreter as a worker.
#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "library/library.h"
#include "worker/plugin/services.hpp"
#include "worker/worker.hpp"

namespace {

gpuhost::worker::Worker* attached = nullptr;  // lasts as long as the process

struct Pin {
  std::byte room[256]{};
  std::shared_ptr<void> pages;
};

}  // namespace

void gpuhost_attach(int socket, int status_page, gpuhost_loader load) {
  using namespace gpuhost;
  attached = new worker::Worker(socket, status_page, [load](const std::string& path) {
    const char* cause = nullptr;
    const gpuhost_plugin* descriptor = load(path.c_str(), &cause);
    if (descriptor == nullptr) throw InputError(text_of(cause));
    return plugins::read_descriptor(descriptor);
  });
  attached->session().interpreted = true;
}

int gpuhost_serve_one() {
  attached->serve_one();
  const auto& device = attached->session().device;
  if (!device) return 0;
  return device->record().kind == gpuhost::DeviceKind::cpu ? GPUHOST_DEVICE_CPU
                                                           : GPUHOST_DEVICE_CUDA;
}

void gpuhost_set_compiling(int compiling) {
  attached->session().status_page.compiling = compiling != 0;
}

void* gpuhost_pin(const gpuhost_host* host, const gpuhost_buffer* buffer) {
  return new Pin{.pages = gpuhost::worker::pages_of(host, buffer)};
}

void gpuhost_unpin(void* block) { delete static_cast<Pin*>(block); }
