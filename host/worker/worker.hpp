// The worker process, which answers requests until its parent hangs up. Plugins and CUDA live only
// here, so that a crash or a hang costs one case. Requests and replies are lines of JSON on a
// socket of their own, which a plugin's printing cannot disturb. On a shared page the worker says
// which callback and launch it is in, so that the parent can locate a fault.
//
// A worker serves one plugin on one device for many cases, since a CUDA context is slow to make.
// The parent replaces it after a crash, since an illegal address spoils the whole process, and
// after a case that leaves settings behind (process_state.hpp). That contains accidents, not
// attacks: a plugin is trusted code.
#pragma once

#include <functional>
#include <string>

#include "core/descriptor.hpp"
#include "protocol/messages.hpp"
#include "worker/session.hpp"

namespace gpuhost::worker {

// Throws InputError with the cause.
using PluginLoader = std::function<plugins::LoadedPlugin(const std::string& path)>;

// Whatever the host's own code throws comes back as a failed reply.
protocol::Reply answer(Session& session, const protocol::Request& request,
                       const PluginLoader& load);

// Has this process end with its parent, and adopt orphans. For a worker, and for each fork of one.
void tie_to_parent();

class Worker {
 public:
  // Takes over the two descriptors, and the process's settings.
  Worker(int socket, int status_page, PluginLoader load);

  // Waits for one request, and answers it. False if the process must now end.
  bool serve_one();
  Session& session() { return session_; }

 private:
  Session session_;
  Descriptor channel_;
  PluginLoader load_;
};

}  // namespace gpuhost::worker
