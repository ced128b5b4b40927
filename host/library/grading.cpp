// What an interpreter needs of the host to grade.
#include <sys/prctl.h>
#include <sys/socket.h>

#include <csignal>

#include "core/keeper.hpp"
#include "device/failure.hpp"
#include "library/attached.hpp"
#include "library/library.h"
#include "results/fields.hpp"
#include "worker/plugin/own_arrays.hpp"
#include "worker/plugin/services.hpp"

int gpuhost_keep(int child, int life) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t held{};
  sigemptyset(&held);
  sigaddset(&held, gpuhost::keeper_signal());
  pthread_sigmask(SIG_BLOCK, &held, nullptr);
  const int own = getpid();
  send(life, &own, sizeof own, MSG_NOSIGNAL);
  const gpuhost::ExitStatus status = gpuhost::keep(child, true);
  return status.signal != 0 ? -status.signal : status.code;
}

const char* gpuhost_loading() {
  thread_local std::string text;
  text = gpuhost::protocol::request_line(gpuhost::library::attached_session().loading);
  return text.c_str();
}

void gpuhost_set_grading_step(int step) {
  gpuhost::library::attached_session().status_page.grading_step =
      static_cast<gpuhost::protocol::GradingStep>(step);
}

void gpuhost_set_held_bytes(uint64_t bytes) {
  gpuhost::library::attached_session().status_page.held_bytes = bytes;
}

void gpuhost_report_grade(const gpuhost_host* host, const char* grade) {
  gpuhost::worker::Services::of(host).remarks().grade =
      gpuhost::decode<gpuhost::Grade>(gpuhost::parse_json(grade), "grade");
}

const void* gpuhost_probe(const gpuhost_host* host) {
  const auto& probe = gpuhost::worker::Services::of(host).judge().probe();
  return probe ? &*probe : nullptr;
}

double gpuhost_jitter(const void* probe, const gpuhost_array* array, uint32_t type, uint64_t count,
                      uint64_t number) try {
  using namespace gpuhost;
  device::Device& device = *library::attached_session().device;
  const ElementType& element = *find_element_type(type);
  device.wait();
  return worker::jitter_array(worker::memory_of(*array, device),
                              {static_cast<std::byte*>(array->data), count * element.bytes},
                              element, *static_cast<const worker::Probe*>(probe), number);
} catch (const gpuhost::device::CaseFailure&) {
  return 0;  // the model's own next call meets the same fault
}

void gpuhost_note_jitter(const gpuhost_host* host, double jitter) {
  gpuhost::worker::Services::of(host).judge().note_jitter(jitter);
}
