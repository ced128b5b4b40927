// Which draw of its inputs each launch of a case gets. A draw is one set of random values for them.
// Each draw costs a reference, so the samples take turns at two, the usual ones, which the variants
// share. Two are enough to expose an answer kept from setup or from the last launch; one that is
// kept for every input shows on an unseen draw (measure/reuse_check.cpp).
#pragma once

#include <array>
#include <cstdint>

#include "core/enums.hpp"

namespace gpuhost::worker {

// What else is different about the draw of a graded solution. An interpreter arranges that.
enum class Variation : std::uint32_t {
  none,
  carried_state,         // an earlier call has left its state
  changed_weights,       // those that start as ones or zeros
  changed_weights_anew,  // the same, in a solution that has been built again
  large_inputs,          // the results are not compared
};

struct Draw {
  std::uint64_t number = 0;  // 0 is the one that setup sees
  std::int64_t turn = 0;     // of its poison: the times that it has been prepared
  bool is_signed = false;
  // These three are for a plugin whose draws all have the same values, as in gpuhost.bench.
  std::uint32_t alteration = 0;     // numbers a change to their floats; 0 for none
  std::uint32_t altered_input = 0;  // counts from 1 to the only input that has it; 0 for all
  std::uint64_t place = 0;          // numbers an address other than their first
  Variation variation = Variation::none;

  bool is_usual() const { return number < 2; }
};

enum class NextDraw {
  other,              // of the usual two
  same,               // as the last launch had
  unseen,             // by this process
  altered,            // unseen, and with other floats, if all draws have the same values
  altered_elsewhere,  // the last launch's altered values, at an unseen address
  altered_in_part,    // the last launch's alteration, to the next one of the inputs alone
  with_signs,         // unseen, and with negative values; for a plugin that draws its own
};

class Draws {
 public:
  // `unseen_count` lasts as long as the process, and is the same for each run of one case.
  Draws(std::uint64_t case_hash, std::uint64_t& unseen_count)
      : case_hash_(case_hash), unseen_count_(unseen_count) {}

  // After setup. With fixed inputs every launch has draw 0.
  void start(Inputs inputs);
  Inputs inputs() const { return inputs_; }

  void choose(NextDraw next, Variation variation = Variation::none) {
    next_ = next;
    variation_ = variation;
  }
  Draw next_unseen(NextDraw kind) const;
  // The next launch's draw, and the move to it.
  Draw upcoming() const;
  const Draw& advance();
  const Draw& current() const { return current_; }

 private:
  std::uint64_t case_hash_;
  std::uint64_t& unseen_count_;
  std::uint32_t alterations_ = 0;
  Inputs inputs_ = Inputs::fixed;
  NextDraw next_ = NextDraw::other;
  Variation variation_ = Variation::none;  // of an unseen draw
  std::array<std::int64_t, 2> usual_turns_{};
  Draw current_;
};

}  // namespace gpuhost::worker
