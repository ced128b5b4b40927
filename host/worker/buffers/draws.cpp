#include "worker/buffers/draws.hpp"

namespace gpuhost::worker {

void Draws::start(Inputs inputs) {
  inputs_ = inputs;
  choose(NextDraw::other);
  usual_turns_ = {};
  current_ = {};
}

Draw Draws::upcoming() const {
  if (inputs_ == Inputs::fixed || next_ == NextDraw::same)
    return {current_.number, current_.turn + 1, current_.is_signed, current_.altered};
  if (next_ != NextDraw::other) return {next_unseen(), 1, next_ == NextDraw::with_signs, altered_};
  const std::uint64_t other = current_.number == 0 && current_.turn != 0 ? 1 : 0;
  return {other, usual_turns_[other] + 1};
}

const Draw& Draws::advance() {
  current_ = upcoming();
  if (current_.is_usual()) {
    usual_turns_[current_.number] = current_.turn;
  } else if (current_.turn == 1) {
    ++unseen_count_;
  }
  return current_;
}

}  // namespace gpuhost::worker
