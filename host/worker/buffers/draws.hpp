// Which draw of its inputs each launch of a case gets. Each draw costs a reference, so most
// launches take turns at two, which the variants share.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "worker/checks/draw_check.hpp"

namespace gpuhost::worker {

struct Draw {
  std::uint64_t number = 0;          // 0 is the one that setup sees
  std::int64_t turn = 0;             // of its poison: the times that it has been prepared
  std::unique_ptr<DrawCheck> check;  // made when the buffers first hold it
  bool is_signed = false;
};

enum class NextDraw {
  other,       // of the usual two
  same,        // as the last launch had
  unseen,      // by this process
  with_signs,  // the same, and with negative values; for a plugin that draws its own
};

// For a result that went wrong when its inputs were drawn again: the causes, and the remedies.
std::string stale_inputs_advice(bool in_python);

class Draws {
 public:
  // `unseen_count` lasts as long as the process, and is the same for each run of one case.
  Draws(std::uint64_t case_hash, std::uint64_t& unseen_count)
      : case_hash_(case_hash), unseen_count_(unseen_count) {}

  // After setup. With fixed inputs every launch has draw 0.
  void start(Inputs inputs);
  Inputs inputs() const { return inputs_; }

  void choose(NextDraw next) { next_ = next; }
  std::uint64_t next_unseen() const { return device::scramble(case_hash_, unseen_count_ + 1); }
  // Moves to the next launch's draw.
  Draw& advance();
  // The draw that advance() would move to, or null if that is yet to be made.
  Draw* upcoming();
  Draw& current() { return *current_; }
  Draw& first() { return usual_[0]; }
  bool on_unseen() const { return current_ == &unseen_; }

  // Whether an answer to one of the usual draws has been right for the other too.
  bool share_an_answer() const;

 private:
  std::uint64_t case_hash_;
  std::uint64_t& unseen_count_;
  Inputs inputs_ = Inputs::fixed;
  NextDraw next_ = NextDraw::other;
  std::array<Draw, 2> usual_;
  Draw unseen_;
  Draw* current_ = usual_.data();
};

}  // namespace gpuhost::worker
