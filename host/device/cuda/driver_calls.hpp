// What the trace's records leave out, learnt by watching the driver's calls during one launch.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace gpuhost::device {

class DriverCalls {
 public:
  // Throws Unavailable. CUPTI allows one subscriber. If a profiler that has stopped still holds
  // that place, no call is seen, and each answer below assumes the worst.
  DriverCalls();
  ~DriverCalls();

  // Notes the calls of one launch, which slows each of them.
  void listen();
  void stop_listening();
  // Listens from now on, and whenever it does, notes whose code launches each kernel.
  void note_callers();
  bool knows_callers() const;
  // Whether that was code other than PyTorch's and that of NVIDIA's libraries.
  bool is_own(const std::string& mangled_name) const;
  // Reads the noted kernels' attributes, once their launch has ended without a fault.
  void read_attributes();
  // The local memory of each thread, which the trace leaves at 0. So does this, for a kernel
  // that was never noted.
  std::uint64_t local_bytes(const std::string& mangled_name) const;
  // Whether the last noted launch enqueued a graph or a host callback, which may leave no record.
  bool may_be_untraced() const;
  // Whether it may have memory of which CUPTI keeps no record: a graph's, or some that it maps.
  bool may_hide_memory() const;
  // How many kernels that launch enqueued one at a time, and not in a graph.
  std::int64_t kernel_launches() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpuhost::device
