// The checks of the launches on one draw of the inputs. What is verified for one draw says nothing
// of another.
#pragma once

#include <optional>
#include <unordered_set>

#include "worker/buffers/buffer_reader.hpp"
#include "worker/checks/digest_check.hpp"
#include "worker/checks/poison_check.hpp"
#include "worker/checks/verifier.hpp"

namespace gpuhost::worker {

// Failures are thrown as CaseFailure.
class DrawCheck {
 public:
  using Digests = std::unordered_set<std::uint64_t>;

  // For the draw that the buffers hold now. `poisoned` says whether outputs are, before a launch.
  DrawCheck(Buffers& buffers, BufferReader& reader, bool poisoned);

  // Just before a launch, if the plugin has a reset.
  void note_reset() { after_reset_ = digests.results_digest(); }
  // As soon as the launch has ended.
  void digest() { digest_ = digests.after_launch(); }
  bool is_digested() const { return digest_.has_value(); }
  // Then, with the turn of the launch's poison. See LaunchSteps::check.
  bool check(Verifier& verifier, std::int64_t turn);
  // Whether a launch that leaves the last one's digests needs no other check, and is likely to.
  bool is_settled() const {
    return last_verified_ && verified.size() == 1 && !poison.has_suspects();
  }
  // In place of digest(), for such a launch.
  void repeat_digest() { digest_ = last_verified_; }

  DigestCheck digests;
  PoisonCheck poison;
  Digests verified;           // of results that verify has passed
  std::int64_t launches = 0;  // that have been checked

 private:
  bool reset_wrote_an_answer(std::int64_t turn);

  Buffers& buffers_;
  BufferReader& reader_;
  bool poisoned_;
  std::optional<std::uint64_t> digest_, last_verified_, after_reset_, innocent_reset_;
};

}  // namespace gpuhost::worker
