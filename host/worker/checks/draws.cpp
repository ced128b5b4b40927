#include "worker/checks/draws.hpp"

#include <algorithm>

namespace gpuhost::worker {

void Draws::start(Inputs inputs) {
  inputs_ = inputs;
  next_ = NextDraw::other;
  usual_ = {Draw{0}, Draw{1}};
  unseen_ = {};
  current_ = usual_.data();
}

Draw& Draws::advance() {
  if (inputs_ == Inputs::fresh && (next_ == NextDraw::unseen || next_ == NextDraw::with_signs)) {
    unseen_ = {.number = next_unseen(), .is_signed = next_ == NextDraw::with_signs};
    ++unseen_count_;
    current_ = &unseen_;
  } else if (inputs_ == Inputs::fresh && next_ == NextDraw::other) {
    current_ = &usual_[current_ == usual_.data() && current_->turn != 0 ? 1 : 0];
  }
  ++current_->turn;
  return *current_;
}

bool Draws::share_an_answer() const {
  if (!usual_[0].check || !usual_[1].check) return false;
  return std::ranges::any_of(usual_[0].check->verified, [this](std::uint64_t digest) {
    return usual_[1].check->verified.contains(digest);
  });
}

}  // namespace gpuhost::worker
