// Stopping on request, in good order.
#pragma once

#include <stop_token>

namespace gpuhost::runner {

// Thrown wherever the host waits for a worker, once a signal has asked it to stop.
struct Stopped {
  int signal;
};

// From now on SIGINT, SIGTERM and SIGHUP (but not under nohup) cause Stopped. A
// second one ends the process at once.
void stop_on_signals();

// From now on a stop that is asked of `token` causes Stopped too, in the calling thread alone.
void stop_thread_on(std::stop_token token);

struct OutOfTime {};

// While it lasts, the calling thread throws OutOfTime where it would throw Stopped, once
// device::now_ns() is past `ends_ns`.
class Deadline {
 public:
  explicit Deadline(double ends_ns);
  ~Deadline();
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;

 private:
  double outer_ns_;
};

void throw_if_stopped();

}  // namespace gpuhost::runner
