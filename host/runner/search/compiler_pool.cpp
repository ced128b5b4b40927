#include "runner/search/compiler_pool.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "runner/process/signals.hpp"

namespace gpuhost::runner {

std::future<protocol::Reply> CompilerPool::compile(protocol::Request request,
                                                   const DeviceRecord& target) {
  request.task = protocol::Task::compile;
  request.device = cpu_.id;
  request.target = target;
  request.timeout_ns = timeout_from("GPUHOST_COMPILE_TIMEOUT", request.timeout_ns / 1e9);
  Task task([this, request = std::move(request)](WorkerPool& workers) {
    protocol::Reply reply = workers.run(request, cpu_);
    const Status status = reply.outcome.status;
    if (status == Status::crashed || status == Status::timeout)
      reply.outcome.cause = Cause::compiler;
    return reply;
  });
  std::future<protocol::Reply> reply = task.get_future();
  const std::lock_guard lock(mutex_);
  queue_.push_back(std::move(task));
  queued_.notify_one();
  // Two at least, so that one that hangs does not hold up all the others.
  if (std::ssize(threads_) < std::max(2, cpu_.multiprocessors - 1))
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
  return reply;
}

void CompilerPool::serve(const std::stop_token& stop) {
  stop_thread_on(stop);
  // On Linux this is the thread's alone, and passes to the workers that it starts.
  constexpr int niceness = 10;  // so that the worker that measures comes first
  setpriority(PRIO_PROCESS, 0, niceness);
  WorkerPool workers(options_);
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stop, [this] { return !queue_.empty(); }) && !stop.stop_requested()) {
    Task task = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    task(workers);
    lock.lock();
  }
}

void CompilerPool::stop() {
  for (std::jthread& thread : threads_) thread.request_stop();
  threads_.clear();
  queue_.clear();
}

}  // namespace gpuhost::runner
