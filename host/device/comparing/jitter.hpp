// Moves the floats of an input at random, by whole steps of their type.
//
// No value leaves the range that the input has, since a reference may make an index of it. That
// also leaves a mask of two values as it is.
#pragma once

#include "device/patterns.hpp"
#include "groups.hpp"
#include "levels.hpp"

namespace gpuhost::device {

// Of the finite values.
struct ValueRange {
  double lowest = HUGE_VAL, highest = -HUGE_VAL;
  double least = HUGE_VAL;  // magnitude, other than zero

  GPUHOST_ANYWHERE void add(const ValueRange& other) {
    lowest = fmin(lowest, other.lowest);
    highest = fmax(highest, other.highest);
    least = fmin(least, other.least);
  }
  GPUHOST_ANYWHERE bool holds(double value) const {
    return value >= lowest && value <= highest && fabs(value) >= least;
  }
  // Such as the -1e9 among a mask's other values.
  GPUHOST_ANYWHERE bool is_sentinel(double value) const {
    return (value == lowest || value == highest) && fabs(value) >= 8192;
  }
};

// Its parts are elements. It totals the range of the values that it found.
struct Jitter {
  enum class Kind {
    none,
    shift,
    line,  // the same, for values that twice the shift, either way, leaves in their binade
    signs,
  };
  using Total = ValueRange;

  Kind kind;
  void* data;
  std::uint64_t count;
  ElementType type;
  ValueRange range{};
  std::uint64_t key = 0;
  std::int64_t steps = 0;   // each element's shift is from -steps to steps,
  std::int64_t factor = 1;  // times this

  GPUHOST_ANYWHERE std::uint64_t parts() const { return count; }

  GPUHOST_ANYWHERE void add(std::uint64_t i, ValueRange& total) const {
    const std::uint64_t bits = element_bits(data, type.bytes, i);
    const double value = real_value(bits, type);
    if (!is_finite(value)) return;
    total.add({value, value, value != 0 ? fabs(value) : HUGE_VAL});
    if (kind == Kind::none || value == 0 || range.is_sentinel(value)) return;
    std::uint64_t moved = move(bits, scramble(key, i));
    // Ties at an end of the range are broken too.
    if (kind == Kind::shift && !range.holds(real_value(moved, type))) moved = 2 * bits - moved;
    const bool keeps_sign = kind == Kind::signs || ((moved ^ bits) & type.sign_bit()) == 0;
    if (keeps_sign && range.holds(real_value(moved, type)))
      set_element_bits(data, type.bytes, i, moved);
  }

 private:
  // The bits of a float count its steps from zero.
  GPUHOST_ANYWHERE std::uint64_t move(std::uint64_t bits, std::uint64_t random) const {
    if (kind == Kind::signs) return random >> 63 != 0 ? bits ^ type.sign_bit() : bits;
    const auto choices = static_cast<std::uint64_t>(2 * steps + 1);
    const std::int64_t shift =
        static_cast<std::int64_t>(static_cast<unsigned __int128>(random) * choices >> 64) - steps;
    const std::uint64_t moved = bits + factor * shift;
    if (kind == Kind::shift) return moved;
    const std::uint64_t up = bits + 2 * shift, down = bits - 2 * shift;
    const bool is_straight = (up ^ down) >> (type.format().digits - 1) == 0 &&
                             range.holds(real_value(up, type)) &&
                             range.holds(real_value(down, type));
    return is_straight ? moved : bits;
  }
};

}  // namespace gpuhost::device
