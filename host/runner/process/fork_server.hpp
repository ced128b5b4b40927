// An interpreter that has imported PyTorch and has not started CUDA, so that a fresh worker costs
// only a fork of it.
#pragma once

#include <memory>
#include <vector>

#include "runner/process/worker_link.hpp"

namespace gpuhost::runner {

struct ForkRequest {
  // It then sees no GPU, has the lowest priority, and is stopped while another worker measures.
  bool only_compiles = false;
  bool needs_triton = false;  // which is slow to prepare, and is then prepared for all later forks
  int peer = -1;              // a socket for it to keep
};

// Its workers end with it, and it ends with the thread that made it.
class ForkServer {
 public:
  // Begins the imports. With `echo`, what workers print is passed on.
  explicit ForkServer(bool echo);
  ~ForkServer();

  // Before the first fork. Throws InputError if the imports fail, and Stopped.
  void wait_until_ready();
  // From any thread. Throws Stopped, and std::runtime_error if the server has gone.
  std::unique_ptr<WorkerLink> fork(const ForkRequest& request) const;

 private:
  WorkerProcess server_;
  bool echo_;
};

// With one byte of `message`. False if the other side has gone.
bool send_descriptors(const Descriptor& socket, const std::vector<int>& descriptors,
                      char message = 0);

}  // namespace gpuhost::runner
