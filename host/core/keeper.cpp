#include "core/keeper.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "core/descriptor.hpp"

namespace gpuhost {
namespace {

// Calls visit(folder, number) for each entry whose name is a number.
template <class Visit>
void each_number_in(const char* path, const Visit& visit) {
  const Descriptor folder(open(path, O_RDONLY | O_DIRECTORY));
  alignas(dirent64) char block[8192];
  for (ssize_t size = 0; (size = getdents64(folder.get(), block, sizeof block)) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(block + at);
      char* end = nullptr;
      const auto number = static_cast<int>(std::strtol(entry->d_name, &end, 10));
      if (*end == '\0') visit(folder.get(), number);
      at += entry->d_reclen;
    }
  }
}

// A child's own children come to this process when it dies, for the next round.
void kill_descendants() {
  for (bool killed = true; killed;) {
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) {
    }
    if (reaped < 0) return;
    killed = false;
    each_number_in("/proc", [&](int /*folder*/, pid_t pid) {
      siginfo_t unused{};
      const bool is_child = waitid(P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
      if (is_child && kill(pid, SIGKILL) == 0) killed = true;
    });
    if (killed) waitpid(-1, nullptr, 0);
  }
}

}  // namespace

int keeper_signal() { return SIGRTMIN + 1; }

void signal_keeper(int keeper) {
  kill(keeper, keeper_signal());
  kill(keeper, SIGCONT);
}

ExitStatus keep(int child, bool kills_descendants) {
  sigset_t awaited{}, blocked{};
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, keeper_signal());
  pthread_sigmask(SIG_BLOCK, &awaited, &blocked);
  struct sigaction plain{}, before{};
  sigaction(SIGCHLD, &plain, &before);

  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) >= 0 && ended != child;) {
    if (ended != 0 || sigwaitinfo(&awaited, nullptr) != keeper_signal()) continue;
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    kills_descendants = true;
  }
  if (kills_descendants) kill_descendants();

  sigaction(SIGCHLD, &before, nullptr);
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  if (WIFSIGNALED(status)) return {.signal = WTERMSIG(status)};
  return {.code = WEXITSTATUS(status)};
}

void end_as(ExitStatus status) {
  if (status.signal != 0) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(status.signal, SIG_DFL);
    sigset_t own{};
    sigemptyset(&own);
    sigaddset(&own, status.signal);
    pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
    kill(getpid(), status.signal);
  }
  _exit(status.code);
}

void close_all_descriptors() {
  each_number_in("/proc/self/fd", [](int folder, int number) {
    if (number != folder) close(number);
  });
}

}  // namespace gpuhost
