// The checks of the launches on one draw of the inputs. Results whose digest verify has passed need
// no second look, which is what makes it cheap to check every launch. What is verified for one draw
// says nothing of another.
#pragma once

#include <optional>
#include <unordered_set>

#include "worker/checks/digest_check.hpp"
#include "worker/checks/poison_check.hpp"
#include "worker/plugin/plugin_case.hpp"

namespace gpuhost::worker {

// For a result that went wrong when its inputs were drawn again: the causes, and the remedies.
std::string stale_inputs_advice(bool in_python);

// Failures are thrown as CaseFailure.
class DrawCheck {
 public:
  using Digests = std::unordered_set<std::uint64_t>;

  // For the draw that the buffers hold now. `verify_writes` lasts as long as the case: it says that
  // the results have been seen to change during verify.
  DrawCheck(PluginCase& plugin, bool& verify_writes);

  // Just before a launch, if the plugin has a reset.
  void note_reset() { after_reset_ = digests.results_digest(); }
  // Checks a launch that has left this digest of its results. False if the results changed during
  // verify, which may be late work or verify's own doing. That happens once in a case at most:
  // later launches are checked in a slower way, which tells the two apart.
  bool check(const Draw& draw, std::uint64_t results);
  // Calls verify, whatever the digest.
  void verify(const Draw& draw);

  // The digest of the results, if all launches have had the same one, and another launch that has
  // it would need no further check.
  std::optional<std::uint64_t> settled_digest() const {
    return verified.size() == 1 && !poison_.has_suspects() ? last_verified_ : std::nullopt;
  }

  DigestCheck digests;
  Digests verified;           // of results that verify has passed
  std::int64_t launches = 0;  // that have been checked

 private:
  bool reset_wrote_an_answer(std::int64_t turn);
  bool verify_digested(const Draw& draw, std::uint64_t results);

  PluginCase& plugin_;
  PoisonCheck poison_;
  bool& verify_writes_;
  std::optional<std::uint64_t> last_verified_, after_reset_, innocent_reset_;
};

}  // namespace gpuhost::worker
