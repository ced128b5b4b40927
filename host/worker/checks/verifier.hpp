// Calls verify, and makes sure that it saw the results that were digested. Work that lands between
// the two would otherwise lend its verdict to a launch that had not done it.
#pragma once

#include "worker/checks/digest_check.hpp"

namespace gpuhost::worker {

class Verifier {
 public:
  // `verify` throws CaseFailure if the results are wrong.
  Verifier(Buffers& buffers, device::Action verify)
      : buffers_(buffers), verify_(std::move(verify)) {}

  // Throws CaseFailure. Returns false, once at most, if the results changed and it cannot yet tell
  // whether verify itself changed them, as it may.
  bool run(DigestCheck& digests, std::uint64_t digest);

 private:
  void run_with_snapshot(DigestCheck& digests, std::uint64_t digest);

  Buffers& buffers_;
  device::Action verify_;
  bool keeps_snapshots_ = false;
};

}  // namespace gpuhost::worker
