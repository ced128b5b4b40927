// The one way in which gpuhost starts another program.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpuhost {

struct Spawn {
  struct Redirection {
    int ours, theirs;
  };

  std::string program;             // a path; there is no shell, and no search
  std::vector<std::string> words;  // its argv
  std::vector<Redirection> descriptors;
  bool isolated = false;  // Ctrl-C does not reach it, and it dumps no core
};

struct ExitStatus {
  int code = 0;
  int signal = 0;  // that ended it, if one did
};

// A process that can be watched and ended, with all that it has started.
class KeptProcess {
 public:
  virtual ~KeptProcess() = default;
  virtual std::optional<ExitStatus> ended() const = 0;
  // Does not wait.
  virtual void kill() const = 0;
};

// A child. It and all that it starts die with this object, and with the thread that made it.
class Process final : public KeptProcess {
 public:
  // Throws FileError if the program cannot be run, and std::system_error if nothing can.
  explicit Process(Spawn spawn);
  ~Process() override { reap(); }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  std::optional<ExitStatus> ended() const override;
  ExitStatus wait() const;
  void kill() const override;

 private:
  std::optional<ExitStatus> status(int wait_options) const;
  void reap() const;

  int pid_ = -1;  // of its keeper
};

// Returns `result`, or throws std::system_error if it is a system call's failure.
int require_success(int result, const char* what);

}  // namespace gpuhost
