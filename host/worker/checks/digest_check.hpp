// Takes the digests after a launch: of the results, and of what the launch must leave alone. A
// digest is a 64-bit hash, made on the buffer's own device.
#pragma once

#include <vector>

#include "device/failure.hpp"
#include "worker/buffers/buffers.hpp"

namespace gpuhost::worker {

// The failure of a launch whose results changed after it had ended.
device::CaseFailure late_work();

// A digest of 16 elements in host memory. It is so quick that two of them, taken before and after a
// longer read, show a thread that is still writing.
std::uint64_t glance_at(const device::Strided& array);

class DigestCheck {
 public:
  // For the draw that the buffers hold now.
  explicit DigestCheck(Buffers& buffers);

  // Returns one digest of all outputs and in-outs. Throws CaseFailure, as wrong, if the slack
  // around a buffer or an input has changed, or if the results are still changing.
  std::uint64_t after_launch();
  // Reading a large input would double the wait for a launch. A change to a fixed one lasts, so one
  // of over 16 MiB is left to this, which is called for new results and after the last launch.
  void check_large_inputs();

  // Adds the regions that after_launch() digests, and their last digests.
  void describe_last_launch(device::Turnover& turnover) const;

  std::uint64_t results_digest();
  std::uint64_t inputs_digest() const { return inputs_digest_; }

 private:
  enum class Kind { result, input, slack };
  struct Item {
    const Buffer* buffer;
    Kind kind;
    device::Region region;
    std::uint64_t digest = 0;  // a result's last one; the one that the others must keep
  };

  static std::vector<std::uint64_t> digests_of(const std::vector<Item>& items);
  std::uint64_t glance() const;
  std::uint64_t compare(std::vector<Item>& items) const;

  bool is_graded_;
  std::vector<Item> results_, each_launch_, large_inputs_;
  std::uint64_t inputs_digest_ = 0;
};

}  // namespace gpuhost::worker
