#include "worker/worker.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <fstream>

#include "core/input_error.hpp"
#include "device/cuda/library.hpp"
#include "device/failure.hpp"
#include "worker/run_case.hpp"

namespace gpuhost::worker {
namespace {

protocol::StatusPage* faulting_page = nullptr;  // for the signal handler

void note_fault(int signal, siginfo_t* details, void*) {
  if (details->si_code > 0) {
    faulting_page->fault_address = reinterpret_cast<std::uintptr_t>(details->si_addr);
  }
  raise(signal);  // the handler has been reset, so this ends the process
}

protocol::StatusPage& attach_to_parent(const Descriptor& page_file) {
  void* page = mmap(nullptr, sizeof(protocol::StatusPage), PROT_READ | PROT_WRITE, MAP_SHARED,
                    page_file.get(), 0);
  if (page == MAP_FAILED) {
    std::fputs("gpuhost: only gpuhost itself can start a worker\n", stderr);
    _exit(2);
  }
  tie_to_parent();
  // If memory runs out, the kernel should end this process and not the parent.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  // A plugin's last words must be out before it crashes.
  std::setvbuf(stdout, nullptr, _IONBF, 0);

  faulting_page = static_cast<protocol::StatusPage*>(page);
  struct sigaction action{};
  action.sa_sigaction = note_fault;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
  sigaction(SIGSEGV, &action, nullptr);
  return *faulting_page;
}

// A high number is out of the way of a plugin that writes to, or closes, descriptors not its own.
Descriptor move_out_of_the_way(const Descriptor& channel) {
  const long lowest = std::min(200L, sysconf(_SC_OPEN_MAX) / 2);
  return Descriptor(fcntl(channel.get(), F_DUPFD_CLOEXEC, lowest));
}

// The parent sends nothing more until it has had its reply.
bool receive_line(const Descriptor& channel, std::string& line) {
  line.clear();
  char block[4096];
  while (!line.ends_with('\n')) {
    const ssize_t count = read(channel.get(), block, sizeof block);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) line.append(block, count);
  }
  return true;
}

protocol::Reply perform(Session& session, const protocol::Request& request,
                        const PluginLoader& load) {
  protocol::Reply reply;
  if (request.task == protocol::Task::list_devices) {
    reply.inventory = device::list_devices(request.device != "cpu");
  } else if (request.task == protocol::Task::describe || request.task == protocol::Task::open) {
    if (request.task == protocol::Task::open)
      session.device = device::open_device(request.device, session.pool);
    session.status_page.phase = protocol::Phase::load;
    session.loading = request;
    session.plugin = load(request.plugin);
    reply.plugin = session.plugin.info;
    session.status_page.phase = protocol::Phase::start;
  } else {
    reply = run_case(session, request);
  }
  return reply;
}

}  // namespace

void tie_to_parent() {
  // Set again, since a sanitizer or a debugger may stand between this process and its keeper.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // So that what a plugin starts is still seen as a child, even if its own parent has gone.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

// Only the host's own exceptions are caught. One that escapes a plugin ends the process, as it may
// have come through C frames that cannot be unwound.
protocol::Reply answer(Session& session, const protocol::Request& request,
                       const PluginLoader& load) {
  try {
    return perform(session, request, load);
  } catch (const device::CaseFailure& failure) {
    return protocol::failed_reply(failure.status(), failure.what());
  } catch (const InputError& error) {
    return protocol::failed_reply(Status::error, error.what());
  } catch (const device::Unavailable& error) {
    return protocol::failed_reply(Status::error, error.what());
  }
}

Worker::Worker(int socket, int status_page, PluginLoader load)
    : session_{attach_to_parent(Descriptor(status_page))},
      channel_(move_out_of_the_way(Descriptor(socket))),
      load_(std::move(load)) {}

bool Worker::serve_one() {
  std::string line;
  if (!receive_line(channel_, line)) return false;
  const protocol::Request request = protocol::read_request(line);
  session_.status_page.renewing = request.task == protocol::Task::renew;
  if (session_.status_page.renewing) return false;
  const protocol::Reply reply = answer(session_, request, load_);
  std::fflush(nullptr);  // a plugin's files, since this process may be killed once it is idle
  return protocol::send_all(channel_.get(), protocol::reply_line(reply));
}

}  // namespace gpuhost::worker
