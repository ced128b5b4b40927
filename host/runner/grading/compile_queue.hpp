// Takes a batch's solutions ahead of their turn, and builds their extensions and Triton kernels on
// all cores, into the caches on disk. Each is run once in a process that sees no GPU. Those
// processes are stopped during a timing.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "runner/grading/batch.hpp"
#include "runner/process/fork_server.hpp"

namespace gpuhost::runner {

struct Prepared {
  Submission submission;
  // Present if its compilation ran out of time, which need not be waited for twice. Any other
  // failure will recur in its own case, which reports it.
  std::optional<Outcome> timeout;
};

class CompileQueue {
 public:
  using Source = std::function<std::optional<Submission>()>;

  // `source` is called from one thread at a time. `request` has what all workers share, and its
  // target is the device to compile for. No timeout runs while `is_measuring`.
  CompileQueue(Source source, const ForkServer& server, protocol::Request request,
               const DeviceRecord& cpu, const std::atomic<bool>& is_measuring);
  ~CompileQueue();

  // In the batch's order, but that a slow compilation is overtaken. Nothing once all have been
  // taken. Throws Stopped, and whatever the source has thrown.
  std::optional<Prepared> take();
  // Whether a solution to this problem is on its way.
  bool has(const std::string& bench);

 private:
  struct Item : Prepared {
    double began_ns = 0;
    bool is_ready = false;
  };

  void serve(const std::stop_token& stop);
  Item* admit(const std::stop_token& stop);
  std::optional<Outcome> compile(const Submission& submission) const;

  Source source_;
  const ForkServer& server_;
  protocol::Request request_;
  const std::atomic<bool>& is_measuring_;
  std::size_t most_items_;
  std::mutex source_mutex_, mutex_;  // the second is for all that follows
  std::condition_variable_any changed_;
  std::list<Item> items_;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace gpuhost::runner
