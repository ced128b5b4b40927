#include "worker/process_state.hpp"

#include <fmt/core.h>
#include <link.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>
#include <thread>

namespace gpuhost::worker {
namespace {
namespace fs = std::filesystem;

// Empty where the system has no such file.
std::string proc_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// In an interpreter, handlers do not count: LLVM installs its own when Triton first compiles, so
// each new worker would be replaced in its turn.
std::string signal_settings(bool with_handlers) {
  std::string all;
  sigset_t blocked{};
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0) continue;
    all +=
        fmt::format("{} {} ", with_handlers ? reinterpret_cast<void*>(action.sa_handler) : nullptr,
                    sigismember(&blocked, signal));
  }
  for (const auto which : {ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF}) {
    itimerval timer{};
    getitimer(which, &timer);
    all += timerisset(&timer.it_value) ? "armed " : "idle ";
  }
  return all + proc_file("/proc/self/timers");
}

std::string scheduling_settings() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  std::string all(reinterpret_cast<const char*>(&cores), sizeof cores);
  all += fmt::format("{} {} ", sched_getscheduler(0), getpriority(PRIO_PROCESS, 0));
  for (const auto resource : {RLIMIT_CPU, RLIMIT_AS, RLIMIT_DATA, RLIMIT_STACK}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    all += fmt::format("{} ", limit.rlim_cur);
  }
  return all;
}

std::string environment_text() {
  std::string all;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
    all.append(*entry).push_back('\0');
  return all;
}

std::string process_settings(const Session& session) {
  const bool has_left_child = !session.interpreted && has_children();
  std::error_code ignored;
  return fmt::format("{} {} {} {} {} {}", signal_settings(!session.interpreted),
                     scheduling_settings(), has_left_child, fs::current_path(ignored).string(),
                     session.device->settings(), session.interpreted ? "" : environment_text());
}

// Of all that is writable in the library that holds `code`.
__attribute__((no_sanitize("address"))) std::uint64_t statics_digest(const void* code) {
  struct Search {
    std::uintptr_t code;
    std::vector<std::span<const std::uint64_t>> writable;
  } search{reinterpret_cast<std::uintptr_t>(code)};
  const auto look = [](dl_phdr_info* library, std::size_t /*size*/, void* data) {
    auto& [address, writable] = *static_cast<Search*>(data);
    bool holds_code = false;
    for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD) continue;
      const std::uintptr_t start = library->dlpi_addr + segment.p_vaddr;
      holds_code = holds_code || address - start < segment.p_memsz;
      if ((segment.p_flags & PF_W) == 0) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
      writable.emplace_back(reinterpret_cast<const std::uint64_t*>(start - start % 8),
                            (start % 8 + segment.p_memsz + 7) / 8);
    }
    if (!holds_code) writable.clear();
    return holds_code ? 1 : 0;
  };
  if (code != nullptr) dl_iterate_phdr(look, &search);
  std::uint64_t digest = 0;
  for (const std::span<const std::uint64_t> words : search.writable) {
    for (const std::uint64_t word : words) digest = device::scramble(digest, word);
  }
  return digest;
}

// Leaves out the CUDA driver's threads, which it starts as it needs them.
std::set<std::string> thread_ids() {
  std::set<std::string> ids;
  std::error_code ignored;
  for (const fs::directory_entry& task : fs::directory_iterator("/proc/self/task", ignored)) {
    if (!proc_file(task.path() / "comm").starts_with("cuda")) ids.insert(task.path().filename());
  }
  return ids;
}

}  // namespace

bool has_children() {
  siginfo_t child{};
  return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

bool holds_once_threads_end(const std::function<bool()>& condition) {
  for (int look = 0; look < 10; ++look) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return condition();
}

ProcessState::ProcessState(Session& session, const void* plugin_code)
    : session_(session),
      plugin_code_(plugin_code),
      statics_(statics_digest(plugin_code)),
      settings_(process_settings(session)),
      threads_(thread_ids()) {
  std::fegetenv(&floating_point_);
}

bool ProcessState::restore() {
  std::fesetenv(&floating_point_);
  session_.pool.stop();  // each of its threads has modes of its own
  if (process_settings(session_) != settings_ || statics_digest(plugin_code_) != statics_)
    return false;
  return session_.interpreted ||
         holds_once_threads_end([this] { return std::ranges::includes(threads_, thread_ids()); });
}

}  // namespace gpuhost::worker
