#include "runner/process/worker_pool.hpp"

#include <fmt/core.h>

#include <cmath>
#include <csignal>
#include <utility>

#include "runner/process/sanitizer.hpp"

namespace gpuhost::runner {
namespace {

protocol::Request opening(const protocol::Request& request) {
  return {.task = protocol::Task::open, .plugin = request.plugin, .device = request.device};
}

}  // namespace

void WorkerPool::begin_inventory(bool with_gpus) {
  probe_ = std::make_unique<WorkerLink>(Invocation{}, options_.echo);
  probe_->send({.task = protocol::Task::list_devices, .device = with_gpus ? "" : "cpu"});
}

device::Inventory WorkerPool::inventory() {
  const protocol::Reply reply = probe_->receive(start_timeout_ns);
  if (reply.outcome.status == Status::ok) return reply.inventory;
  probe_.reset();
  device::Inventory inventory = device::list_devices(false);
  inventory.why_no_gpu = "the NVIDIA driver failed " + reply.outcome.message;
  return inventory;
}

void WorkerPool::adopt(const std::string& plugin, std::unique_ptr<WorkerLink> worker) {
  if (!adopted_.worker) adopted_ = {.plugin = plugin, .worker = std::move(worker)};
}

// A GPU in exclusive-process mode refuses a new worker until the last has gone.
void WorkerPool::vacate(const DeviceRecord& device) {
  if (!device.exclusive_process) return;
  retire(gpu_);
  dying_.clear();
}

protocol::Reply WorkerPool::renew(Slot& slot, const protocol::Request& request) {
  slot.last_variant.clear();
  protocol::Reply loaded = slot.worker->ask({.task = protocol::Task::renew}, start_timeout_ns);
  if (loaded.outcome.status != Status::ok) return loaded;
  return slot.worker->ask(opening(request), start_timeout_ns);
}

protocol::Reply WorkerPool::ensure_worker(Slot& slot, const protocol::Request& request,
                                          const DeviceRecord& device) {
  if (slot.worker && slot.plugin == request.plugin && slot.device == request.device) {
    // What a library keeps in its native code cannot be seen, so Python variants never share.
    const bool continues = !request.series.empty() && request.series == slot.series;
    const bool may_stay = slot.last_variant == request.variant && (continues || !slot.is_spent);
    return !slot.worker->is_python() || may_stay ? protocol::Reply() : renew(slot, request);
  }
  retire(slot);
  vacate(device);
  slot = {request.plugin, request.device};
  const Invocation invocation = invocation_for(request.plugin);
  if (adopted_.plugin == request.plugin) slot.worker = std::move(adopted_.worker);
  if (&slot == &gpu_ && invocation.interpreter.empty()) slot.worker = std::move(probe_);
  if (!slot.worker) {
    slot.worker = std::make_unique<WorkerLink>(invocation, options_.echo);
    // An interpreter forks as it loads, which it cannot do once the device is open.
    if (slot.worker->is_python()) {
      protocol::Reply loaded = slot.worker->ask(
          {.task = protocol::Task::describe, .plugin = request.plugin}, start_timeout_ns);
      if (loaded.outcome.status != Status::ok) return loaded;
    }
  }
  // The old worker's end overlaps the new one's start, but nothing is measured until it is gone.
  slot.worker->send(opening(request));
  dying_.clear();
  return slot.worker->receive(start_timeout_ns);
}

protocol::Reply WorkerPool::debug(const protocol::Request& request) const {
  // Ctrl-C is for the debugger. A handler, unlike ignoring, is not inherited.
  std::signal(SIGINT, [](int) {});
  Invocation invocation = invocation_for(request.plugin);
  invocation.prefix = {options_.debugger, "--args"};
  invocation.interactive = true;
  WorkerLink worker(invocation);
  protocol::Reply reply = worker.ask(opening(request), INFINITY);
  if (reply.outcome.status == Status::ok) reply = worker.ask(request, INFINITY);
  worker.dismiss(INFINITY);
  if (worker.crash() && worker.crash()->status.signal == 0) {
    reply.outcome.message = "the debugger ended before the case did";
  }
  return reply;
}

protocol::Reply WorkerPool::run(const protocol::Request& request, const DeviceRecord& device) {
  const bool on_cpu = request.device == "cpu";
  if (!options_.debugger.empty()) return debug(request);
  if (request.task == protocol::Task::sanitize && !on_cpu) {
    vacate(device);
    return run_sanitized(request, options_.sanitizer_tools);
  }

  Slot& slot = on_cpu ? cpu_ : gpu_;
  protocol::Reply reply = ensure_worker(slot, request, device);
  const bool opened = reply.outcome.status == Status::ok;
  if (opened) reply = slot.worker->ask(request, request.timeout_ns);
  Status& status = reply.outcome.status;
  const std::string predecessor = std::exchange(slot.last_variant, request.variant);
  if (slot.worker->crash() && !predecessor.empty() && slot.worker->status_page().launch == 0) {
    retire(slot);
    return retry_alone(request, device, predecessor, reply.outcome.message);
  }
  // A wrong result can have harmed the process only on the CPU. Code that the compiler or the
  // device refused, which is common in a search, never ran.
  const bool refused = status == Status::error && reply.outcome.cause;
  const bool unharmed = opened && (status == Status::ok || status == Status::skipped || refused ||
                                   (status == Status::wrong && !on_cpu));
  const bool crashed_exact = status == Status::crashed && request.task == protocol::Task::sanitize;
  const std::optional<CrashReport>& crash = slot.worker->crash();
  if (crashed_exact && crash && crash->hit_guard_page()) status = Status::wrong;  // as on a GPU
  const bool sound = unharmed && !reply.left_state;
  slot.is_spent = !sound;
  slot.series = unharmed ? request.series : "";
  if (!sound && !(opened && slot.worker->is_python() && slot.worker->is_idle())) retire(slot);
  if (crashed_exact && status == Status::crashed) return retry_aligned(request, device);
  return reply;
}

// A crash before the first launch may be an earlier case's doing, such as a damaged heap.
protocol::Reply WorkerPool::retry_alone(const protocol::Request& request,
                                        const DeviceRecord& device, const std::string& predecessor,
                                        const std::string& crash) {
  protocol::Reply reply = run(request, device);
  if (reply.outcome.status != Status::crashed) {
    reply.warnings.push_back(
        fmt::format("a worker crashed after it had run {} ({}); {} then ran in a new one, so "
                    "suspect an earlier case",
                    predecessor, crash, request.variant));
  }
  return reply;
}

// A CPU buffer that ends at a page cannot also be aligned as promised, which a plugin may rely on.
protocol::Reply WorkerPool::retry_aligned(protocol::Request request, const DeviceRecord& device) {
  request.task = protocol::Task::once;
  protocol::Reply reply = run(request, device);
  if (reply.outcome.status == Status::ok) {
    reply.warnings.push_back(
        request.variant + " needs aligned buffers, so a short read past one's end may go unseen");
  }
  return reply;
}

void WorkerPool::retire(Slot& slot) {
  if (!slot.worker) return;
  slot.worker->end();
  dying_.push_back(std::move(slot.worker));
}

void WorkerPool::release() {
  retire(cpu_);
  retire(gpu_);
}

void WorkerPool::refresh() {
  if (!gpu_.worker || !gpu_.worker->is_python()) return release();
  retire(cpu_);
  gpu_.is_spent = true;
  gpu_.series.clear();
}

void WorkerPool::release_all() {
  release();
  retire(adopted_);
}

}  // namespace gpuhost::runner
