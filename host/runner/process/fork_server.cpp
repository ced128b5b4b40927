#include "runner/process/fork_server.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <csignal>
#include <cstring>
#include <stdexcept>

#include "core/input_error.hpp"
#include "core/keeper.hpp"
#include "runner/process/signals.hpp"

namespace gpuhost::runner {
namespace {

constexpr int poll_ms = 50;

bool is_readable(const Descriptor& socket, int patience_ms) {
  pollfd source{socket.get(), POLLIN, 0};
  return poll(&source, 1, patience_ms) > 0;
}

// Nothing if the other side has gone.
std::optional<int> receive_number(const Descriptor& socket) {
  int number = 0;
  const ssize_t count = TEMP_FAILURE_RETRY(recv(socket.get(), &number, sizeof number, MSG_WAITALL));
  return count == sizeof number ? std::optional(number) : std::nullopt;
}

// A worker whose keeper is the server's child. The keeper sends its own id, and then how the worker
// ended. It stays until the socket is closed, so that its id is ours to signal.
class Fork final : public KeptProcess {
 public:
  explicit Fork(Descriptor life) : life_(std::move(life)) {
    while (!is_readable(life_, poll_ms)) throw_if_stopped();
    keeper_ = receive_number(life_).value_or(0);
    if (keeper_ > 0) return;
    throw_if_stopped();  // a scheduler signals the server too
    throw std::runtime_error("the interpreter that starts the workers has ended");
  }

  ~Fork() override {
    kill();
    while (!status_) take_status(-1);
  }

  std::optional<ExitStatus> ended() const override {
    take_status(0);
    return status_;
  }

  void kill() const override {
    if (!ended()) signal_keeper(keeper_);
  }

 private:
  void take_status(int patience_ms) const {
    if (status_ || !is_readable(life_, patience_ms)) return;
    const int code = receive_number(life_).value_or(-SIGKILL);
    status_ = code < 0 ? ExitStatus{.signal = -code} : ExitStatus{.code = code};
  }

  Descriptor life_;
  int keeper_ = 0;
  mutable std::optional<ExitStatus> status_;
};

WorkerProcess start_server() {
  Invocation invocation = python_invocation();
  invocation.arguments = {"--grade"};
  return start_worker(invocation);
}

}  // namespace

bool send_descriptors(const Descriptor& socket, const std::vector<int>& descriptors, char message) {
  const std::size_t bytes = descriptors.size() * sizeof(int);
  std::vector<char> control(CMSG_SPACE(bytes));
  iovec text{&message, 1};
  msghdr whole{.msg_iov = &text,
               .msg_iovlen = 1,
               .msg_control = control.data(),
               .msg_controllen = control.size()};
  cmsghdr* header = CMSG_FIRSTHDR(&whole);
  header->cmsg_len = CMSG_LEN(bytes);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), descriptors.data(), bytes);
  return TEMP_FAILURE_RETRY(sendmsg(socket.get(), &whole, MSG_NOSIGNAL)) == 1;
}

ForkServer::ForkServer(bool echo) : server_(start_server()), echo_(echo) {}

// A server that has finished its imports is given time to remove its libraries' temporary files.
ForkServer::~ForkServer() {
  constexpr int patience_ms = 2000;
  if (server_.output) return;
  shutdown(server_.channel.get(), SHUT_WR);
  is_readable(server_.channel, patience_ms);
}

void ForkServer::wait_until_ready() {
  std::string printed;
  const auto listen = [&] {
    char block[4096];
    for (ssize_t count = 0; (count = read(server_.output.get(), block, sizeof block)) > 0;)
      printed.append(block, count);
  };
  for (; !is_readable(server_.channel, poll_ms); listen()) throw_if_stopped();
  if (receive_number(server_.channel)) {
    server_.output = Descriptor();
    return;
  }
  server_.process->kill();
  listen();
  while (printed.ends_with('\n')) printed.pop_back();
  throw InputError("grading needs a Python that can import PyTorch: " + printed);
}

std::unique_ptr<WorkerLink> ForkServer::fork(const ForkRequest& request) const {
  WorkerProcess worker;
  Descriptor life;
  {
    const WorkerEnds ends = connect_worker(worker);
    Descriptor keepers;
    std::tie(life, keepers) = socket_pair();
    std::vector<int> descriptors{keepers.get(), ends.channel.get(), ends.output.get(),
                                 ends.status_page.get()};
    if (request.peer >= 0) descriptors.push_back(request.peer);
    constexpr int only_compiles = 1, needs_triton = 2;  // as in python/gpuhost/_grading/server.py
    const int flags =
        (request.only_compiles ? only_compiles : 0) | (request.needs_triton ? needs_triton : 0);
    send_descriptors(server_.channel, descriptors, static_cast<char>(flags));
  }
  worker.process = std::make_unique<Fork>(std::move(life));
  return std::make_unique<WorkerLink>(std::move(worker), echo_);
}

}  // namespace gpuhost::runner
