// The parent's end of a worker: it asks, and gets a reply whatever becomes of the worker.
#pragma once

#include <atomic>
#include <string>

#include "protocol/messages.hpp"
#include "runner/process/crash_report.hpp"
#include "runner/process/worker_process.hpp"

namespace gpuhost::runner {

// For starting a GPU, which on a large, idle machine can be slow.
inline constexpr double start_timeout_ns = 120e9;

// A limit in seconds from the environment.
double timeout_from(const char* variable, double fallback_seconds);
// For all the importing and compiling of one Python case. It is long, and apart from the case's own
// timeout, since an extension or torch.compile can take minutes.
double python_compile_timeout_ns();

class WorkerLink {
 public:
  // With `echo`, what the worker prints is passed on to standard error.
  explicit WorkerLink(const Invocation& invocation = {}, bool echo = false)
      : worker_(start_worker(invocation)),
        echo_(echo),
        is_python_(!invocation.interpreter.empty()) {}
  // Of an interpreter that has been started in another way.
  WorkerLink(WorkerProcess interpreter, bool echo)
      : worker_(std::move(interpreter)), echo_(echo), is_python_(true) {}
  ~WorkerLink();
  WorkerLink(const WorkerLink&) = delete;
  WorkerLink& operator=(const WorkerLink&) = delete;

  void send(const protocol::Request& request);
  // If the worker dies, or is silent for `timeout_ns` after the request or after it last restarted
  // the timeout, the reply is made here: crashed or timeout. Its time in compiling and importing
  // counts against a limit of its own. Throws Stopped.
  protocol::Reply receive(double timeout_ns);
  protocol::Reply ask(const protocol::Request& request, double timeout_ns);

  // No timeout runs while `flag` is set, since the worker may then have been stopped.
  void excuse_while(const std::atomic<bool>& flag) { excuse_ = &flag; }

  // Lets it end by itself, for a sanitizer or a debugger that has more to say.
  void dismiss(double timeout_ns);
  // Begins its end, which for a GPU worker takes a while. The destructor waits for it. An idle
  // interpreter is left to run its exit handlers.
  void end();

  // Whether it has answered the last request itself.
  bool is_idle() const { return is_idle_; }
  bool is_python() const { return is_python_; }
  const protocol::StatusPage& status_page() const { return *worker_.status_page; }
  // Present once it has ended with a request unanswered.
  const std::optional<CrashReport>& crash() const { return crash_; }

 private:
  void listen();
  void drain_output();
  protocol::Reply await(double timeout_ns);

  WorkerProcess worker_;
  std::optional<CrashReport> crash_;
  bool echo_, is_python_, is_idle_ = false;
  const std::atomic<bool>* excuse_ = nullptr;
  double asked_ns_ = 0;
  std::uint32_t lap_ = 0;
  std::string line_, output_;
};

}  // namespace gpuhost::runner
