// What the trace's records leave out, learnt by watching the driver's calls during one launch.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace gpuhost::device {

class DriverCalls {
 public:
  // Throws Unavailable.
  DriverCalls();
  ~DriverCalls();

  // Runs `launch`, and notes its calls. That slows each of them.
  void note(const std::function<void()>& launch);
  // The local memory of each thread, which the trace leaves at 0. So does this, for a kernel
  // that was never noted.
  std::uint64_t local_bytes(const std::string& mangled_name) const;
  // Whether the last noted launch enqueued a graph or a host callback, which may leave no record.
  bool may_be_untraced() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpuhost::device
