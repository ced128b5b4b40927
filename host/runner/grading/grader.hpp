// The processes that grade on one device: a fresh one for each case, and for each problem a
// reference, which runs its model and never loads a solution. So nothing that a solution imports,
// patches or sets can change the right answers, or the next solution. A reference works only when
// its case asks, so never during a sample.
#pragma once

#include <atomic>
#include <functional>
#include <list>

#include "runner/grading/submission.hpp"
#include "runner/process/fork_server.hpp"

namespace gpuhost::runner {

// Its members throw Stopped.
class Grader {
 public:
  // `request` has what all workers share. `is_measuring` is set while the compilers may be stopped.
  Grader(const ForkServer& server, protocol::Request request, const DeviceRecord& device,
         const DeviceRecord& cpu, std::atomic<bool>& is_measuring);

  const DeviceRecord& device() const { return device_; }

  // Starts the problem's reference, unless it is there. The reply says whether its file loads.
  protocol::Reply load(const GradedFile& problem);
  // With no solution, the model is its own. The outcome has its grade's stage.
  protocol::Reply run(const GradedFile& problem, const GradedFile* solution, Cache cache,
                      Timer timer);
  // Ends the references of the benches that have no more to come.
  void release(const std::function<bool(const std::string& bench)>& is_finished);

 private:
  struct Reference {
    std::string bench;
    Descriptor socket;  // over which it is sent the socket of each case
    std::unique_ptr<WorkerLink> worker;
  };

  void make_room();
  protocol::Reply run_with_reference(protocol::Request request, bool needs_triton, bool& may_retry);
  std::string await_reference(const Outcome& outcome);

  const ForkServer& server_;
  protocol::Request request_;
  const DeviceRecord& device_;
  const DeviceRecord& reference_device_;
  std::atomic<bool>& is_measuring_;
  std::list<Reference> references_;  // the last used comes first
};

}  // namespace gpuhost::runner
