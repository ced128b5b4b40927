#include "core/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "core/keeper.hpp"
#include "core/open_file.hpp"

namespace gpuhost {
namespace {

// These two run between fork and exec, so they may make only system calls. They return only if they
// fail.
void execute(const Spawn& spawn, char* const* argv) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const auto [ours, theirs] : spawn.descriptors) {
    if (dup2(ours, theirs) < 0 || fcntl(theirs, F_SETFD, 0) < 0) return;
  }
  if (spawn.isolated) {
    setpgid(0, 0);
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
  }
  execv(spawn.program.c_str(), argv);
}

void execute_under_keeper(const Spawn& spawn, char* const* argv, pid_t parent) {
  sigset_t all{}, blocked{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &blocked);
  prctl(PR_SET_PDEATHSIG, keeper_signal());
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_NAME, "keeper");  // so that it survives `pkill -9 gpuhost`, to do its work
  if (getppid() != parent) return;
  if (spawn.isolated) setpgid(0, 0);
  const pid_t child = fork();
  if (child > 0) {
    close_all_descriptors();
    // A compiler may rightly leave a server behind, as sccache does.
    end_as(keep(child, spawn.isolated));
  }
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  if (child == 0) execute(spawn, argv);
}

}  // namespace

int require_success(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

Process::Process(Spawn spawn) {
  std::vector<char*> argv;
  argv.reserve(spawn.words.size() + 1);
  for (std::string& word : spawn.words) argv.push_back(word.data());
  argv.push_back(nullptr);

  // The child writes its errno to this pipe, unless exec closes it first.
  int ends[2];
  require_success(pipe2(ends, O_CLOEXEC), "cannot start a process");
  Descriptor reading(ends[0]), writing(ends[1]);
  const pid_t parent = getpid();
  pid_ = require_success(fork(), "cannot start a process");
  if (pid_ == 0) {
    execute_under_keeper(spawn, argv.data(), parent);
    const int error = errno;
    _exit(write(writing.get(), &error, sizeof error) < 0 ? 126 : 127);
  }
  writing = Descriptor();
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(reading.get(), &error, sizeof error)) <= 0) return;
  reap();
  throw FileError("run", spawn.program, error);
}

// The process is left unreaped, so that its number stays ours to signal.
std::optional<ExitStatus> Process::status(int wait_options) const {
  siginfo_t details{};
  TEMP_FAILURE_RETRY(waitid(P_PID, pid_, &details, WEXITED | WNOWAIT | wait_options));
  if (details.si_pid == 0) return std::nullopt;
  if (details.si_code == CLD_EXITED) return ExitStatus{.code = details.si_status};
  return ExitStatus{.signal = details.si_status};
}

std::optional<ExitStatus> Process::ended() const { return status(WNOHANG); }

ExitStatus Process::wait() const { return status(0).value(); }

void Process::kill() const { signal_keeper(pid_); }

void Process::reap() const {
  kill();
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

}  // namespace gpuhost
