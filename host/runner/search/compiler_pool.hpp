// Compiles a search's configurations ahead, on the cores that the measuring leaves free. Each is
// compiled in a worker, so that a compiler that crashes or hangs costs one configuration. The code
// reaches the measuring worker through the plugin's own cache on disk, so the host knows nothing of
// NVRTC.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "runner/process/worker_pool.hpp"

namespace gpuhost::runner {

class CompilerPool {
 public:
  CompilerPool(const DeviceRecord& cpu, PoolOptions options)
      : cpu_(cpu), options_(std::move(options)) {}
  ~CompilerPool() { stop(); }

  // They are begun in the order asked. The reply may throw Stopped.
  std::future<protocol::Reply> compile(protocol::Request request, const DeviceRecord& target);
  // Drops all that is not finished, and ends the workers.
  void stop();

 private:
  using Task = std::packaged_task<protocol::Reply(WorkerPool&)>;
  void serve(const std::stop_token& stop);

  const DeviceRecord& cpu_;
  PoolOptions options_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<Task> queue_;
  std::vector<std::jthread> threads_;
};

}  // namespace gpuhost::runner
