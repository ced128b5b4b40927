#include "worker/buffers/draws.hpp"

#include <algorithm>

namespace gpuhost::worker {

std::string stale_inputs_advice(bool in_python) {
  if (in_python) {
    return "the inputs were new, so look for what an earlier launch kept, or if that is meant, "
           "mark the input gpuhost.constant or set inputs = \"fixed\"";
  }
  return "the inputs were new, so look for what setup, reset or an earlier launch kept, and move "
         "that work to launch or verify; or mark the input Draw::once, call "
         "plugin.fresh_inputs(false) or set inputs = \"fixed\"";
}

void Draws::start(Inputs inputs) {
  inputs_ = inputs;
  next_ = NextDraw::other;
  usual_ = {Draw{0}, Draw{1}};
  unseen_ = {};
  current_ = usual_.data();
}

Draw* Draws::upcoming() {
  if (inputs_ == Inputs::fixed || next_ == NextDraw::same) return current_;
  if (next_ != NextDraw::other) return nullptr;
  return &usual_[current_ == usual_.data() && current_->turn != 0 ? 1 : 0];
}

Draw& Draws::advance() {
  current_ = upcoming();
  if (current_ == nullptr) {
    unseen_ = {.number = next_unseen(), .is_signed = next_ == NextDraw::with_signs};
    ++unseen_count_;
    current_ = &unseen_;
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
