// How far each element of a result is from its reference, as a share of what it is allowed.
#pragma once

#include "noise.hpp"

namespace gpuhost::device {

struct Tolerance {
  // If so, an element is allowed its last rounding and the sum of these three.
  bool stated = false;
  double ulps = 0, relative = 0, absolute = 0;

  // Otherwise the bulk is allowed, as an RMS, the greater of these many roundings and these many
  // times the reference's own error; and besides, what tensor cores lose, in roundings.
  double roundings = 0, own_errors = 0, loss = 0;
  // No element may be off by over this many times its own allowance, or its row's.
  double outlier = 0;
  // Nor by over this many roundings, where a noisy reference would otherwise allow more.
  double most_roundings = HUGE_VAL;
};

// A share of the bulk's allowance counts up to this, so that a few elements cannot outweigh the
// rest.
inline constexpr double far_share = 5;

struct Allowance {
  double bulk, limit;
  double noise;  // the error that the reference itself has there
  Level size;
};

// What the search for jumps knows of an element that is far from the truth.
enum JumpMark : std::uint8_t {
  has_jumped = 1,  // in some run
  has_landed = 2,  // a run came down where the result is
  has_missed =
      4,  // one did not, so there is a choice: jitter that always breaks an equality has none
};

struct Deviation {
  std::uint64_t compared = 0, differ = 0;
  std::uint64_t far = 0, unmoved = 0;           // the second are those of them that no jump reaches
  std::uint64_t own_differ = 0;                 // whole numbers that the yardstick has otherwise
  std::uint64_t first = UINT64_MAX, worst = 0;  // the indices of one that differs, and of `largest`
  double first_tolerance = 0, worst_tolerance = 0;
  double largest = 0;                           // share of a limit
  double squares = 0;                           // of the shares of the bulk's allowance
  double error_squares = 0, noise_squares = 0;  // of those that differ

  GPUHOST_ANYWHERE void add(const Deviation& other) {
    compared += other.compared;
    differ += other.differ;
    far += other.far;
    unmoved += other.unmoved;
    own_differ += other.own_differ;
    if (other.first < first) {
      first = other.first;
      first_tolerance = other.first_tolerance;
    }
    if (other.largest > largest || (other.largest == largest && other.worst < worst)) {
      largest = other.largest;
      worst = other.worst;
      worst_tolerance = other.worst_tolerance;
    }
    squares += other.squares;
    error_squares += other.error_squares;
    noise_squares += other.noise_squares;
  }
};

// One element of a result, beside its references.
struct Gap {
  double excess;    // its error, less `rounding`
  double rounding;  // that any result is allowed
  Allowance allowed;

  GPUHOST_ANYWHERE bool is_far() const {
    return excess > fmin(far_share * allowed.bulk, allowed.limit);
  }
};

// Its parts are groups.
struct Comparison {
  using Total = Deviation;

  const void* got;
  References references;
  Tolerance tolerance;
  NoiseMap noise{};
  std::uint8_t* marks = nullptr;  // a JumpMark for each element, if jumps have been sought
  bool bulk_is_limit = false;     // to name the elements of a bulk that is off
  std::uint64_t most_groups = UINT64_MAX;

  GPUHOST_ANYWHERE std::uint64_t parts() const {
    return references.groups.count() < most_groups ? references.groups.count() : most_groups;
  }

  GPUHOST_ANYWHERE std::uint64_t got_bits(std::uint64_t i) const {
    return element_bits(got, references.type.bytes, i);
  }

  // From an element of the result's type, or of the truth's, to one of a reference.
  GPUHOST_ANYWHERE double distance(std::uint64_t from, const ElementType& from_type,
                                   std::uint64_t to, const ElementType& to_type) const {
    if (!to_type.is_float) {
      const std::uint64_t flip = to_type.is_signed ? to_type.sign_bit() : 0;
      const std::uint64_t a = from ^ flip, b = to ^ flip;
      return static_cast<double>(a > b ? a - b : b - a);
    }
    if (from_type.is_float && from == poison_bits(from_type, 0)) return HUGE_VAL;
    double value = real_value(from, from_type), expected = real_value(to, to_type);
    if (!is_finite(expected))
      return value == expected || (std::isnan(value) && std::isnan(expected)) ? 0 : HUGE_VAL;
    if (from_type.is_float) detail::allow_overflow(value, expected, from_type.format());
    return is_finite(value) ? fabs(value - expected) : HUGE_VAL;
  }

  GPUHOST_ANYWHERE Gap gap_at(const GroupNoise& group, const Span& span, std::uint64_t i) const {
    const ElementType& type = references.type;
    const double expected = references.value_in(references.truth, i);
    Gap gap{0, last_rounding(expected), allowance(group, span, i, expected)};
    gap.excess =
        distance(got_bits(i), type, references.truth_bits(i), references.truth_type) - gap.rounding;
    if (references.yardstick == nullptr || gap.excess <= 0) return gap;
    // Whatever the reference itself gives is right, so the nearer of the two counts.
    const double from_own = distance(got_bits(i), type, references.yardstick_bits(i), type);
    if (from_own >= gap.excess) return gap;
    if (references.size_of(expected) != fabs(expected) || tolerance.stated)
      gap.allowed = allowance(group, span, i, real_value(references.yardstick_bits(i), type));
    gap.excess = fmin(gap.excess, from_own + (tolerance.stated ? 0 : gap.allowed.bulk / 3));
    return gap;
  }

  GPUHOST_ANYWHERE void add(std::uint64_t part, Deviation& total) const {
    const Span span = references.groups[part];
    const GroupNoise group = noise.group(part);
    for (std::uint64_t i = span.first; i < span.last; ++i) {
      if (references.sparse && references.is_unwritten(i)) continue;
      ++total.compared;
      if (!references.type.is_float && references.yardstick != nullptr)
        total.own_differ += references.yardstick_bits(i) != references.truth_bits(i) ? 1 : 0;
      if (got_bits(i) == references.truth_bits(i) &&
          references.type.code == references.truth_type.code) {
        continue;
      }
      const Gap gap = gap_at(group, span, i);
      if (gap.excess > 0) add_error(gap, i, total);
    }
  }

 private:
  GPUHOST_ANYWHERE double last_rounding(double expected) const {
    const ElementType& type = references.type;
    if (!type.is_float) return references.truth_type.is_float ? 0.5 : 0;
    const bool is_rounded = references.truth_type.code == type.code;
    const bool counts_apart = tolerance.stated ? !is_rounded : type.bytes == 1;
    return counts_apart ? detail::spacing(references.size_of(expected), type.format()) / 2 : 0;
  }

  GPUHOST_ANYWHERE Allowance stated_allowance(std::uint64_t i, double expected) const {
    const double size = is_finite(expected) ? fabs(expected) : 0;
    double sum = tolerance.relative * size + tolerance.absolute;
    if (!references.type.is_float) return {sum, sum, 0, 0};
    sum += tolerance.ulps * detail::spacing(size, references.type.format());
    const double own = references.own_error(i, references.value_in(references.truth, i));
    return {sum, sum, fmax(own, references.rounding(expected, 0)), 0};
  }

  GPUHOST_ANYWHERE double roundings_for(Level own) const {
    const double roundings = fmax(tolerance.roundings, tolerance.own_errors * value_of(own));
    return tolerance.loss == 0 ? roundings : hypot(roundings, tolerance.loss);
  }

  GPUHOST_ANYWHERE Allowance allowance(const GroupNoise& group, const Span& span, std::uint64_t i,
                                       double expected) const {
    if (tolerance.stated) return stated_allowance(i, expected);
    const Level size = ElementSize(references, noise, group.cap, span, i, expected).among(group);
    // One cause may err for a whole row, and be small in the reference by chance.
    const Level own = higher(group.own, noise.typical_own);
    const double rounding = references.rounding(expected, size);
    const double least = tolerance.own_errors * noise.least;
    const double tail = fmin(tolerance.outlier * roundings_for(higher(own, noise.high_own)),
                             fmax(tolerance.most_roundings, tolerance.outlier * roundings_for(0)));
    const double limit = fmax(tail * references.rounding(expected, higher(size, group.row)),
                              tolerance.outlier * least);
    // An 8-bit reference may itself have been rounded the other way.
    const double tie = references.truth_type.bytes == 1 ? last_rounding(expected) : 0;
    return {fmax(roundings_for(own) * rounding, least), limit + tie,
            fmax(fmax(value_of(own), 1.0) * rounding, noise.least), size};
  }

  // Where nothing is allowed, any error is vast, yet a larger one is still worse.
  GPUHOST_ANYWHERE static double share_of(double excess, double allowed) {
    return allowed > 0 ? excess / allowed : 0x1p900 * (excess + 0x1p-800);
  }

  GPUHOST_ANYWHERE void add_error(const Gap& gap, std::uint64_t i, Deviation& total) const {
    if (gap.is_far()) {
      const int mark = marks != nullptr ? marks[i] : 0;
      const bool has_choice = (mark & has_jumped) != 0 && (mark & has_missed) != 0;
      if (has_choice && (mark & has_landed) != 0) return;
      ++total.far;
      total.unmoved += has_choice ? 0 : 1;
    }
    const double share = fmin(share_of(gap.excess, gap.allowed.bulk), far_share);
    total.squares += share * share;
    const double limit = bulk_is_limit ? gap.allowed.bulk : gap.allowed.limit;
    const double reach = share_of(gap.excess, limit);
    if (reach > total.largest) {
      total.largest = reach;
      total.worst = i;
      total.worst_tolerance = gap.rounding + limit;
    }
    if (reach <= 1) return;
    ++total.differ;
    if (i < total.first) {
      total.first = i;
      total.first_tolerance = gap.rounding + limit;
    }
    total.error_squares += (gap.excess + gap.rounding) * (gap.excess + gap.rounding);
    total.noise_squares += gap.allowed.noise * gap.allowed.noise;
  }
};

}  // namespace gpuhost::device
