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

// For a worker, and again for each fork of one.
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
