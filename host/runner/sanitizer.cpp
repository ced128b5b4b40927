#include "runner/sanitizer.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "runner/programs.hpp"
#include "runner/worker_link.hpp"
#include "text/strings.hpp"

namespace gpuhost {
namespace {

// "at scale<float>(const float *, float *)+0x70 in /src/scale.cu:12" becomes
// "at scale<float> in /src/scale.cu:12".
std::string shorten(std::string line) {
  const std::size_t offset = line.find(")+0x");
  if (offset == std::string::npos) return line;
  std::size_t start = offset;
  for (int depth = 1; depth > 0 && start > 0;) {
    --start;
    depth += line[start] == ')' ? 1 : line[start] == '(' ? -1 : 0;
  }
  return line.erase(start, line.find(' ', offset) - start);
}

// The log is paragraphs of lines that start with a row of '='.
std::vector<std::vector<std::string>> paragraphs_of(const std::string& text) {
  std::vector<std::vector<std::string>> paragraphs;
  for (const std::string& line : split(text, '\n')) {
    const std::size_t start = line.find_first_not_of("= ");
    if (!line.starts_with("=====") || start == std::string::npos) continue;
    const bool indented = start > line.find(' ') + 1;
    if (!indented || paragraphs.empty()) paragraphs.emplace_back();
    paragraphs.back().push_back(shorten(line.substr(start)));
  }
  return paragraphs;
}

bool mentions(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

}  // namespace

SanitizerLog read_sanitizer_log(const std::string& text) {
  SanitizerLog log;
  for (std::vector<std::string>& lines : paragraphs_of(text)) {
    const std::string& head = lines[0];
    if (head == "COMPUTE-SANITIZER" || mentions(head, "SUMMARY")) continue;
    if (lines.size() > 1) {
      std::size_t kept = 1;
      while (kept < std::min<std::size_t>(lines.size(), 5) && !mentions(lines[kept], "Frame") &&
             !mentions(lines[kept], "backtrace")) {
        ++kept;
      }
      lines.resize(kept);
      return {join(lines, " "), ""};
    }
    if (log.trouble.empty() && (mentions(head, "not supported") || mentions(head, "Internal") ||
                                mentions(head, "Failed to"))) {
      log.trouble = head;
    }
  }
  return log;
}

Reply run_sanitized(const Request& request, const std::vector<std::string>& tools) {
  Reply verdict;
  for (const std::string& tool : tools) {
    // A file with no name leaves nothing behind, however the run ends.
    Descriptor log_file;
    log_file.reset(memfd_create("gpuhost-sanitizer", MFD_CLOEXEC));
    const std::string log_path = fmt::format("/proc/{}/fd/{}", getpid(), log_file.get());
    Launcher launcher{{find_program("compute-sanitizer"), "--tool", tool, "--log-file", log_path,
                       "--print-limit", "4", "--report-api-errors", "no", "--show-backtrace",
                       "no"}};
    // Or an overrun could land in the next allocation.
    if (tool == "memcheck") launcher.prefix.insert(launcher.prefix.end(), {"--padding", "256"});

    WorkerLink worker(launcher);
    Request open = request;
    open.task = Task::open;
    Reply reply = worker.ask(open, start_timeout_ns);
    if (reply.outcome.status == Status::ok)
      reply = worker.ask(request, request.sampling.timeout_ns);
    worker.dismiss(start_timeout_ns);

    std::ostringstream text;
    text << std::ifstream(log_path).rdbuf();
    const SanitizerLog log = read_sanitizer_log(text.str());
    if (!log.trouble.empty())
      return failed_reply(Status::error, "compute-sanitizer: " + log.trouble);
    if (!log.report.empty()) {
      reply.outcome.status = Status::wrong;
      reply.outcome.message = fmt::format("{}: {}", tool, log.report);
      return reply;
    }
    if (verdict.outcome.status == Status::ok) verdict = reply;
    // A later tool may yet explain a wrong result, but nothing else.
    if (reply.outcome.status != Status::ok && reply.outcome.status != Status::wrong) break;
  }
  return verdict;
}

}  // namespace gpuhost
