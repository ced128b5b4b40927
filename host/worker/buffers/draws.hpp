// Which draw of its inputs each launch of a case gets. Each draw costs a reference, so most
// launches take turns at two, which the variants share.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/enums.hpp"
#include "device/patterns.hpp"

namespace gpuhost::worker {

struct Draw {
  std::uint64_t number = 0;  // 0 is the one that setup sees
  std::int64_t turn = 0;     // of its poison: the times that it has been prepared
  bool is_signed = false;
  std::uint32_t altered = 0;  // see Draws::choose_altered

  bool is_usual() const { return number < 2; }
};

enum class NextDraw {
  other,       // of the usual two
  same,        // as the last launch had
  unseen,      // by this process
  with_signs,  // the same, and with negative values; for a plugin that draws its own
};

class Draws {
 public:
  // `unseen_count` lasts as long as the process, and is the same for each run of one case.
  Draws(std::uint64_t case_hash, std::uint64_t& unseen_count)
      : case_hash_(case_hash), unseen_count_(unseen_count) {}

  // After setup. With fixed inputs every launch has draw 0.
  void start(Inputs inputs);
  Inputs inputs() const { return inputs_; }

  void choose(NextDraw next) {
    next_ = next;
    altered_ = 0;
  }
  // Unseen ones, for an interpreter whose own draws all have the same values: it alters the floats
  // of all its inputs, or of one.
  void choose_altered(std::optional<std::uint32_t> input = {}) {
    next_ = NextDraw::unseen;
    altered_ = input ? 2 + *input : 1;
  }
  std::uint64_t unseen_count() const { return unseen_count_; }
  std::uint64_t next_unseen() const { return device::scramble(case_hash_, unseen_count_ + 1); }
  // The next launch's draw, and the move to it.
  Draw upcoming() const;
  const Draw& advance();
  const Draw& current() const { return current_; }

 private:
  std::uint64_t case_hash_;
  std::uint64_t& unseen_count_;
  Inputs inputs_ = Inputs::fixed;
  NextDraw next_ = NextDraw::other;
  std::uint32_t altered_ = 0;
  std::array<std::int64_t, 2> usual_turns_{};
  Draw current_;
};

}  // namespace gpuhost::worker
