#pragma once

#include "device/cuda/trace.hpp"
#include "device/meter.hpp"

namespace gpuhost::device {

// Hardware counters, through CUPTI's range profiler.
class Counters {
 public:
  // What cannot be counted is said in `warnings`. After a refusal, nothing more is tried.
  Counters(const Context& context, std::vector<std::string>& warnings);
  ~Counters();

  // `named` are metrics as ncu names them, and the same at each call. `trace`, if there is one, is
  // paused. Null after a refusal.
  std::unique_ptr<CounterInstrument> instrument(Trace* trace,
                                                const std::vector<std::string>& named);

 private:
  struct Profiler;
  class Passes;

  void refuse(const std::string& reason);

  const Context& context_;
  std::vector<std::string>& warnings_;
  std::vector<std::string> named_;
  std::unique_ptr<Profiler> whole_launch_;
  std::unique_ptr<Profiler> each_kernel_;  // null unless a named metric depends on time
  bool refused_ = false;
};

}  // namespace gpuhost::device
