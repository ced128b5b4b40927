// The worker process, which answers requests until its parent hangs up.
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

class Worker {
 public:
  // Takes over the two descriptors, and the process's settings.
  Worker(int socket, int status_page, PluginLoader load);

  // Waits for one request, and answers it. It ends the process once the parent has hung up.
  void serve_one();
  Session& session() { return session_; }

 private:
  Session session_;
  Descriptor channel_;
  PluginLoader load_;
};

}  // namespace gpuhost::worker
