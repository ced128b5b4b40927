#include "runner/process/sanitizer.hpp"

#include <fmt/core.h>

#include "protocol/status_page.hpp"
#include "runner/process/programs.hpp"
#include "runner/process/sanitizer_log.hpp"
#include "runner/process/worker_link.hpp"

namespace gpuhost::runner {
namespace {

// One tool, on a fresh worker.
struct ToolRun {
  protocol::Reply reply;
  SanitizerLog log;
};

ToolRun run_tool(const protocol::Request& request, const std::string& tool) {
  const MemoryFile log_file;
  Invocation invocation = invocation_for(request.plugin);
  invocation.prefix = {find_program("compute-sanitizer"),
                       "--tool",
                       tool,
                       "--log-file",
                       log_file.path(),
                       "--print-limit",
                       "4",
                       "--report-api-errors",
                       "no",
                       "--show-backtrace",
                       "no"};
  if (!invocation.interpreter.empty()) invocation.arguments = {"--exact-allocations"};
  // Padding keeps an overrun from landing in the next allocation.
  if (tool == "memcheck") invocation.prefix.insert(invocation.prefix.end(), {"--padding", "256"});
  // With several workers of its own, about one report in twelve loses its function and its line.
  if (tool == "racecheck")
    invocation.prefix.insert(invocation.prefix.end(), {"--racecheck-num-workers", "1"});

  WorkerLink worker(invocation);
  protocol::Request open = request;
  open.task = protocol::Task::open;
  protocol::Reply reply = worker.ask(open, start_timeout_ns);
  if (reply.outcome.status == Status::ok) reply = worker.ask(request, request.timeout_ns);
  worker.dismiss(start_timeout_ns);

  const SanitizerLog log = read_sanitizer_log(log_file.contents());
  // The sanitizer turns the signal into an exit code of its own, which would read as the plugin's.
  if (log.killed && reply.outcome.status == Status::crashed) {
    reply.outcome.message = protocol::describe_phase(worker.status_page()) +
                            ": a signal ended the process; a run with no sanitizer names it";
  }
  return {reply, log};
}

}  // namespace

protocol::Reply run_sanitized(const protocol::Request& request,
                              const std::vector<std::string>& tools) {
  protocol::Reply verdict;
  for (const std::string& tool : tools) {
    auto [reply, log] = run_tool(request, tool);
    if (!log.report.empty()) {
      reply.outcome.status = Status::wrong;
      reply.outcome.message = fmt::format("{}: {}", tool, log.report);
      return reply;
    }
    const Status status = reply.outcome.status;
    if (!log.trouble.empty() || (status == Status::ok && !log.clean)) {
      return protocol::failed_reply(
          Status::error,
          fmt::format("compute-sanitizer's {} did not check it: {}", tool,
                      log.trouble.empty() ? "it gave no summary of zero errors" : log.trouble));
    }
    if (verdict.outcome.status == Status::ok) verdict = reply;
    // A later tool may yet explain a wrong result, but nothing else.
    if (status != Status::ok && status != Status::wrong) break;
  }
  return verdict;
}

}  // namespace gpuhost::runner
