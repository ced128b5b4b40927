// A reference reads the very buffers that a launch does, so a probe changes them where they lie.
#pragma once

#include <vector>

#include "worker/buffers/buffers.hpp"
#include "worker/references/probe.hpp"

namespace gpuhost::worker {

// What the last launch started from, in the buffers that the host fills. Returns Run::jitter.
double jitter_inputs(device::Device& device, Buffers& buffers, const Probe& probe);
// The same change to what the next launch starts from, for a variant that is another's reference.
void jitter_for_launch(device::Device& device, Buffers& buffers, const Probe& probe);

// What puts the inputs back afterwards. Throws CaseFailure.
class SavedInputs {
 public:
  SavedInputs(CaseMemory& memory, Buffers& buffers);
  void restore();

 private:
  struct Saved {
    Buffer& buffer;
    device::Allocation copy;  // none if its fill can be made again
  };

  device::Device& device_;
  std::vector<Saved> saved_;
};

}  // namespace gpuhost::worker
