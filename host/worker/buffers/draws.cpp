#include "worker/buffers/draws.hpp"

#include "device/patterns.hpp"

namespace gpuhost::worker {

void Draws::start(Inputs inputs) {
  inputs_ = inputs;
  next_ = NextDraw::other;
  usual_turns_ = {};
  current_ = {};
}

Draw Draws::next_unseen(NextDraw kind) const {
  const std::uint64_t count = unseen_count_ + 1;
  Draw draw{device::scramble(case_hash_, count), 1, kind == NextDraw::with_signs};
  draw.variation = variation_;
  if (kind == NextDraw::altered) {
    draw.alteration = 1 + alterations_ % 0xffff;
  } else if (kind == NextDraw::altered_in_part) {
    draw.alteration = current_.alteration;
    draw.altered_input = current_.altered_input + 1;
  } else {
    draw.place = count;
    if (kind == NextDraw::altered_elsewhere) draw.alteration = current_.alteration;
  }
  return draw;
}

Draw Draws::upcoming() const {
  if (inputs_ == Inputs::fixed || next_ == NextDraw::same) {
    Draw again = current_;
    ++again.turn;
    return again;
  }
  if (next_ != NextDraw::other) return next_unseen(next_);
  const std::uint64_t other = current_.number == 0 && current_.turn != 0 ? 1 : 0;
  return {other, usual_turns_[other] + 1};
}

const Draw& Draws::advance() {
  current_ = upcoming();
  if (current_.is_usual()) {
    usual_turns_[current_.number] = current_.turn;
  } else if (current_.turn == 1) {
    ++unseen_count_;
    if (next_ == NextDraw::altered) ++alterations_;
  }
  return current_;
}

}  // namespace gpuhost::worker
