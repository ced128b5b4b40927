#include "runner/process/worker_link.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "core/strings.hpp"
#include "core/units.hpp"
#include "protocol/status_page.hpp"
#include "runner/process/signals.hpp"

namespace gpuhost::runner {
namespace {

// How much of what a worker printed goes into the record of a case that fails.
constexpr std::size_t kept_bytes = 2000, kept_lines = 10;

// A clock that barely advances while this process is suspended, so that Ctrl-Z or a scheduler
// causes no timeout. Each reading adds at most one step, and a waiting thread reads it far more
// often than that.
double awake_ns() {
  constexpr double longest_step_ns = 200e6;
  thread_local double last = device::now_ns(), total = 0;
  const double now = device::now_ns();
  return total += std::min(now - std::exchange(last, now), longest_step_ns);
}

std::string last_lines(std::string text) {
  while (text.ends_with('\n')) text.pop_back();
  std::size_t lines = 0;
  for (std::size_t at = text.size(); at > 0; --at) {
    if (text[at - 1] == '\n' && ++lines == kept_lines) return text.substr(at);
  }
  return text;
}

}  // namespace

double timeout_from(const char* variable, double fallback_seconds) {
  const double seconds = std::strtod(environment(variable).c_str(), nullptr);
  return 1e9 * (seconds > 0 ? seconds : fallback_seconds);
}

double python_compile_timeout_ns() { return timeout_from("GPUHOST_COMPILE_TIMEOUT", 600); }

void WorkerLink::send(const protocol::Request& request) {
  drain_output();
  output_.clear();
  is_idle_ = false;
  lap_ = status_page().lap;
  asked_ns_ = awake_ns();
  protocol::send_all(worker_.channel.get(),
                     protocol::request_line(request));  // receive() finds out if it has gone
}

// Bounded, so that a plugin that prints without end still meets its deadline.
void WorkerLink::drain_output() {
  char block[1 << 16];
  for (int reads = 0; reads < 4 && worker_.output; ++reads) {
    const ssize_t count = read(worker_.output.get(), block, sizeof block);
    if (count == 0) worker_.output = Descriptor();
    if (count <= 0) return;
    const std::string_view text(block, count);
    if (echo_) std::fputs(printable_lines(text).c_str(), stderr);
    output_ += text;
    output_.erase(0, output_.size() - std::min(output_.size(), kept_bytes));
  }
}

// Waits a moment for the worker to say something. Its end is found by asking, since a child of its
// own may keep the channel open.
void WorkerLink::listen() {
  throw_if_stopped();
  pollfd sources[] = {{worker_.channel.get(), POLLIN, 0}, {worker_.output.get(), POLLIN, 0}};
  poll(sources, 2, worker_.channel ? 50 : 1);
  drain_output();
  if (sources[0].revents == 0) return;
  char block[1 << 16];
  const ssize_t count = read(worker_.channel.get(), block, sizeof block);
  if (count > 0) line_.append(block, count);
  if (count == 0 || (count < 0 && errno != EINTR)) worker_.channel = Descriptor();
}

protocol::Reply WorkerLink::await(double timeout_ns) {
  const double compile_timeout_ns =
      std::isinf(timeout_ns) ? timeout_ns : python_compile_timeout_ns();
  const auto time_out = [&](const char* activity, double limit_ns, const char* remedy) {
    end();
    return protocol::failed_reply(
        Status::timeout,
        fmt::format("{}: still {} at the timeout of {}{}", protocol::describe_phase(status_page()),
                    activity, show_duration(limit_ns), remedy));
  };
  double compiling_ns = 0, looked_ns = asked_ns_;
  line_.clear();
  while (true) {
    const std::optional<ExitStatus> status = worker_.process->ended();
    const std::size_t heard = line_.size();
    listen();
    if (line_.ends_with('\n')) break;
    if (line_.size() != heard) continue;
    throw_if_stopped();  // a scheduler signals the worker too, and that is no crash
    if (status) {
      crash_ = report_crash(*status, status_page());
      return protocol::failed_reply(Status::crashed, explain(*crash_, status_page(), output_));
    }
    const double now = awake_ns(), step_ns = now - std::exchange(looked_ns, now);
    const bool is_excused = excuse_ != nullptr && *excuse_, is_compiling = status_page().compiling;
    if (is_compiling || is_excused) asked_ns_ += step_ns;
    if (is_compiling && !is_excused) compiling_ns += step_ns;
    if (const std::uint32_t lap = status_page().lap; std::exchange(lap_, lap) != lap)
      asked_ns_ = now;
    if (now - asked_ns_ > timeout_ns) return time_out("running", timeout_ns, "");
    if (compiling_ns > compile_timeout_ns) {
      return time_out("compiling or importing", compile_timeout_ns,
                      "; GPUHOST_COMPILE_TIMEOUT sets it, in seconds");
    }
  }
  try {
    protocol::Reply reply = protocol::read_reply(line_);
    is_idle_ = true;
    return reply;
  } catch (const std::exception&) {
    return protocol::failed_reply(Status::crashed, protocol::describe_phase(status_page()) +
                                                       ": it wrote over the worker's reply");
  }
}

protocol::Reply WorkerLink::receive(double timeout_ns) {
  protocol::Reply reply = await(timeout_ns);
  drain_output();
  reply.output = last_lines(output_);
  return reply;
}

protocol::Reply WorkerLink::ask(const protocol::Request& request, double timeout_ns) {
  send(request);
  return receive(timeout_ns);
}

void WorkerLink::end() {
  if (is_python_ && is_idle_) {
    worker_.channel = Descriptor();
  } else {
    worker_.process->kill();
  }
}

WorkerLink::~WorkerLink() {
  constexpr double patience_ns = 15e9;  // an interpreter has a shorter limit of its own
  end();
  const double deadline = awake_ns() + patience_ns;
  while (is_python_ && !worker_.process->ended() && awake_ns() < deadline) {
    poll(nullptr, 0, 1);
    drain_output();
  }
}

void WorkerLink::dismiss(double timeout_ns) {
  worker_.channel = Descriptor();
  const double deadline = awake_ns() + timeout_ns;
  while (!worker_.process->ended() && awake_ns() < deadline) listen();
}

}  // namespace gpuhost::runner
