// What the host can tell of results with no help from the plugin: elements that were never written,
// NaN or infinity, and booleans that are neither true nor false. The scans run on the buffer's own
// device.
//
// Poison is a NaN for floats, and an invalid byte for booleans. Every integer is a possible answer,
// so integers get two patterns in turn, and a right answer that equals one of them still passes.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "worker/buffers/buffers.hpp"

namespace gpuhost::worker {

class PoisonCheck {
 public:
  PoisonCheck(CaseMemory& memory, Buffers& buffers) : memory_(memory), buffers_(buffers) {}

  // After every launch on one draw, with its poison's turn. An integer that holds its poison may be
  // right by chance, so it is followed through the next launches. Throws CaseFailure.
  void run(std::int64_t turn, bool new_results);

  bool has_suspects() const { return !suspects_.empty(); }

  // For a launch that verify has refused: an element that holds too much poison for chance.
  std::optional<std::string> surely_unwritten() const;

 private:
  struct Suspects {
    device::Allocation bits;  // one for each element
    std::uint64_t first = 0;
    std::uint64_t launches = 0;  // in a row that have left them poisoned
  };

  void follow_integers(const Buffer& buffer, std::int64_t turn, bool new_results);

  CaseMemory& memory_;
  Buffers& buffers_;
  std::map<const Buffer*, Suspects> suspects_;
};

}  // namespace gpuhost::worker
