#include "runner/process/signals.hpp"

#include <atomic>
#include <cmath>
#include <csignal>
#include <initializer_list>
#include <utility>

#include "device/device.hpp"

namespace gpuhost::runner {
namespace {

// A signal handler can reach only a global. The other two are read in every wait for a worker,
// however deep.
std::atomic<int> received = 0;
thread_local std::stop_token thread_stop;
thread_local double deadline_ns = INFINITY;

}  // namespace

Deadline::Deadline(double ends_ns) : outer_ns_(std::exchange(deadline_ns, ends_ns)) {}
Deadline::~Deadline() { deadline_ns = outer_ns_; }

void stop_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN && signal == SIGHUP) continue;
    action.sa_handler = [](int number) { received = number; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    sigaction(signal, &action, nullptr);
  }
}

void stop_thread_on(std::stop_token token) { thread_stop = std::move(token); }

void throw_if_stopped() {
  if (received != 0 || thread_stop.stop_requested()) throw Stopped{received};
  if (device::now_ns() > deadline_ns) throw OutOfTime{};
}

}  // namespace gpuhost::runner
