// The workers of one thread: it starts, reuses and replaces them, so that a request always gets a
// reply, and a fault costs one case.
//
// A worker serves one plugin on one device for many cases, since a CUDA context is slow to make. It
// is replaced:
// - after a crash, a timeout or an error, since an illegal address spoils the whole process; and on
//   the CPU after a wrong result, which may have come with a stray write;
// - after a case that leaves settings behind (worker/process_state.cpp), since undoing them would
//   break a plugin that makes them only once.
//
// A Python worker is renewed in the same cases, and for each variant: it forks again from before
// its first case, which spares its imports.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runner/process/worker_link.hpp"

namespace gpuhost::runner {

struct PoolOptions {
  bool echo = false;     // pass on what plugins print
  std::string debugger;  // the path of a gdb to run each case under
  std::vector<std::string> sanitizer_tools{"memcheck", "racecheck", "synccheck", "initcheck"};
};

class WorkerPool {
 public:
  explicit WorkerPool(PoolOptions options = {}) : options_(std::move(options)) {}
  ~WorkerPool() { release(); }

  const PoolOptions& options() const { return options_; }

  // Starts finding the devices, so that the driver's slow start overlaps other work.
  void begin_inventory(bool with_gpus);
  // After begin_inventory. The worker that found them goes on to serve the first GPU case.
  device::Inventory inventory();

  // Takes a worker that has described `plugin`, to serve its first case and spare an import. Only
  // the first is kept, since it is the first to be needed, and each holds much memory.
  void adopt(const std::string& plugin, std::unique_ptr<WorkerLink> worker);

  // For the tasks that follow Task::open. `device` is the one that the request names. Throws
  // Stopped.
  protocol::Reply run(const protocol::Request& request, const DeviceRecord& device);

  // Ends the workers that have served, so that the next case gets a fresh process.
  void release();
  // As release(), but a Python worker on a GPU is renewed, which spares its imports.
  void refresh();
  // As release(), and also ends the adopted worker, whose files may have changed since it loaded
  // them.
  void release_all();

 private:
  struct Slot {
    std::string plugin, device;
    std::unique_ptr<WorkerLink> worker;
    std::string last_variant;  // that this process has run
    std::string series;        // of its last case; empty if that may have harmed it
    bool is_spent = false;     // a Python worker must be renewed, unless the series goes on
  };

  protocol::Reply ensure_worker(Slot& slot, const protocol::Request& request,
                                const DeviceRecord& device);
  static protocol::Reply renew(Slot& slot, const protocol::Request& request);
  protocol::Reply retry_alone(const protocol::Request& request, const DeviceRecord& device,
                              const std::string& predecessor, const std::string& crash);
  protocol::Reply retry_aligned(protocol::Request request, const DeviceRecord& device);
  void vacate(const DeviceRecord& device);
  void retire(Slot& slot);
  protocol::Reply debug(const protocol::Request& request) const;

  PoolOptions options_;
  Slot cpu_, gpu_, adopted_;
  std::unique_ptr<WorkerLink> probe_;
  std::vector<std::unique_ptr<WorkerLink>> dying_;
};

}  // namespace gpuhost::runner
