#include "worker/checks/verifier.hpp"

#include <utility>
#include <vector>

namespace gpuhost::worker {

bool Verifier::run(DigestCheck& digests, std::uint64_t digest) {
  if (keeps_snapshots_) {
    run_with_snapshot(digests, digest);
    return true;
  }
  verify_();
  keeps_snapshots_ = digests.results_digest() != digest;
  return !keeps_snapshots_;
}

// Late work has landed once verify has passed. So the digested results are put back and shown to it
// again, which a verify that sorts them in place, say, passes once more.
void Verifier::run_with_snapshot(DigestCheck& digests, std::uint64_t digest) {
  std::vector<std::pair<const Buffer*, std::vector<std::byte>>> snapshot;
  for (const Buffer& buffer : buffers_.all()) {
    if (!buffer.is_result()) continue;
    snapshot.emplace_back(&buffer, download(*buffer.memory, buffer.region()));
  }
  if (digests.results_digest() != digest) throw late_work();
  verify_();
  if (digests.results_digest() == digest) return;

  for (const auto& [buffer, bytes] : snapshot)
    buffer->memory->upload(buffer->region(), bytes.data());
  buffers_.forget_views();
  try {
    verify_();
  } catch (const device::CaseFailure& failure) {
    if (failure.status() != Status::wrong) throw;
    throw late_work();
  }
}

}  // namespace gpuhost::worker
