// What rounding does to each element of a result, as runs of its reference on jittered inputs show.
//
// An element is rounded at its own size, unless its terms cancelled: then it carries their error.
// How far a jitter moves it tells the size of those terms. A mask does not move, so it lends its
// neighbours nothing.
#pragma once

#include "references.hpp"

namespace gpuhost::device {

// Levels, of which 0 means that it is not known.
struct GroupNoise {
  std::uint16_t cap;      // on a size that is inferred, so that ill-conditioning earns no allowance
  std::uint16_t pooled;   // the size of its elements' terms
  std::uint16_t flipped;  // the same, when the inputs' signs are flipped
  std::uint16_t row;      // the greater of those two, over its stretch
  std::uint16_t own;      // the reference's own error, in roundings
  std::uint16_t cancelled;  // the size of terms that add up to nothing, whatever the inputs
};

// Before any run it is empty, and each element has its own size.
struct NoiseMap {
  // For each element, the size of its terms over its own, in quarters of an octave from 2^-32.
  std::uint8_t* terms = nullptr;
  GroupNoise* groups = nullptr;
  bool still = false;  // no input moves the reference, so its values stand for the terms
  Level typical_size = 0, typical_terms = 0, typical_own = 0;
  Level high_own = 0;  // that few groups exceed
  double least = 0;    // the noise of a result that is nothing else

  static constexpr Level terms_step = octave / 4, terms_origin = 32 * octave;

  GPUHOST_ANYWHERE GroupNoise group(std::uint64_t index) const {
    return groups != nullptr ? groups[index] : GroupNoise{};
  }

  GPUHOST_ANYWHERE Level terms_of(const References& references, const Span& span, std::uint64_t i,
                                  Level own) const {
    if (own == 0) return 0;
    if (!still)
      return terms == nullptr || terms[i] == 0 ? 0 : own + terms[i] * terms_step - terms_origin;
    // All that tells a mask is then that it repeats.
    for (std::uint64_t other = span.first; other < span.last; ++other) {
      if (other != i && references.truth_bits(other) == references.truth_bits(i)) return 0;
    }
    return own;
  }
};

// The size at which an element is rounded, by its own evidence alone.
struct ElementSize {
  Level own, terms, size;

  GPUHOST_ANYWHERE ElementSize(const References& references, const NoiseMap& noise, Level cap,
                               const Span& span, std::uint64_t i, double expected)
      : own(level_of(references.size_of(expected))),
        terms(noise.terms_of(references, span, i, own)),
        size(higher(own, lower(terms, cap))) {
    const Level error = level_of(references.own_error(i, expected));
    if (error == 0 || error < size - 4 * octave) return;
    // The reference itself is far off, as where the truth is zero but for noise.
    size = higher(size, lower(error + (references.counting_format().digits + 1) * octave, cap));
  }

  // With what its neighbours lend. A zero has no size to keep to, and others may borrow 32 times
  // theirs: enough for the tail of a GELU that is written in steps, but not to hide a softmax's.
  GPUHOST_ANYWHERE Level among(const GroupNoise& group) const {
    const Level lent = group.pooled != 0 ? group.pooled : group.row;
    return higher(size == 0 ? lent : higher(size, lower(lent, size + 5 * octave)), group.cancelled);
  }
};

struct NoiseTotals {
  std::uint64_t written = 0, numbers = 0;  // in the truth; the second leaves NaN out
  std::uint64_t first_unwritten = UINT64_MAX;
  std::uint64_t far_off = 0;  // where the yardstick misses by over 1/16 of the group's RMS
  std::uint64_t grown = 0;    // groups that a run with other signs has shown four times as large
  GeometricMean size, terms, error;
  GeometricMean own;  // of the groups, and below, its squares and the elements behind it
  double own_squares = 0;
  std::uint64_t own_elements = 0;
  Level worst_own = 0;      // the reference's largest error, in roundings
  GeometricMean condition;  // the size of the terms, over that of the result

  GPUHOST_ANYWHERE void add(const NoiseTotals& other) {
    written += other.written;
    numbers += other.numbers;
    if (other.first_unwritten < first_unwritten) first_unwritten = other.first_unwritten;
    far_off += other.far_off;
    grown += other.grown;
    size.add(other.size);
    terms.add(other.terms);
    error.add(other.error);
    own.add(other.own);
    own_squares += other.own_squares;
    own_elements += other.own_elements;
    worst_own = higher(worst_own, other.worst_own);
    condition.add(other.condition);
  }
};

// One pass of the estimate. Its parts are groups; or in `spread`, stretches.
struct NoisePass {
  enum class Step {
    survey,      // the references, with no map
    jittered,    // takes in a run whose inputs moved by `factor` of their size, as an RMS
    flipped,     // takes in a run whose inputs had other signs
    accumulate,  // adds `factor` times how far a run moved to `errors`
    pool,        // sums up each group
    own,         // finds the reference's own error: `errors`, or else the yardstick's
    roughness,   // the same, from `factor` times differences in `errors`, which kinks add to
    spread,      // sums up each stretch
  };
  using Total = NoiseTotals;

  Step step;
  References references{};
  NoiseMap noise{};
  const void* run = nullptr;  // both are like the truth
  void* errors = nullptr;
  double factor = 1;
  Partition stretches{};

  GPUHOST_ANYWHERE std::uint64_t parts() const {
    return step == Step::spread ? stretches.count() : references.groups.count();
  }

  GPUHOST_ANYWHERE void add(std::uint64_t part, NoiseTotals& total) const {
    if (step == Step::spread) return spread(stretches[part]);
    const Span span = references.groups[part];
    if (step == Step::survey) survey(span, total);
    if (step == Step::jittered) take_jittered(span);
    if (step == Step::flipped) take_flipped(span, noise.groups[part], total);
    if (step == Step::accumulate) accumulate(span);
    if (step == Step::pool) pool(span, noise.groups[part], total);
    if (step == Step::own || step == Step::roughness) find_own(span, noise.groups[part], total);
  }

 private:
  GPUHOST_ANYWHERE double truth(std::uint64_t i) const {
    return references.value_in(references.truth, i);
  }
  GPUHOST_ANYWHERE double movement(std::uint64_t i) const {
    const double distance = references.value_in(run, i) - truth(i);
    return is_finite(distance) ? distance : 0;
  }
  GPUHOST_ANYWHERE Level rms_of(const Span& span) const {
    double squares = 0;
    for (std::uint64_t i = span.first; i < span.last; ++i) {
      const double size = references.size_of(truth(i));
      squares += size * size;
    }
    return level_of(sqrt(squares / static_cast<double>(span.size())));
  }

  GPUHOST_ANYWHERE void survey(const Span& span, NoiseTotals& total) const {
    const Level rms = rms_of(span);
    total.size.add(rms);
    for (std::uint64_t i = span.first; i < span.last; ++i) {
      if (references.is_unwritten(i)) {
        if (i < total.first_unwritten) total.first_unwritten = i;
        continue;
      }
      const double expected = truth(i);
      const Level error = level_of(references.own_error(i, expected));
      ++total.written;
      total.numbers += std::isnan(expected) ? 0 : 1;
      total.far_off += error != 0 && error > rms - 4 * octave ? 1 : 0;
      total.error.add(error);
    }
  }

  GPUHOST_ANYWHERE void take_jittered(const Span& span) const {
    for (std::uint64_t i = span.first; i < span.last; ++i) {
      const Level terms = level_of(movement(i) / factor);
      if (terms == 0) continue;
      const Level ratio = terms - level_of(truth(i)) + NoiseMap::terms_origin;
      noise.terms[i] = static_cast<std::uint8_t>(
          higher(noise.terms[i], lower(ratio / NoiseMap::terms_step, UINT8_MAX)));
    }
  }

  // A row may be small by chance, as a gradient is where a softmax has saturated, and still carry
  // the error of the usual sizes. Other signs undo that, and leave a row of small inputs small.
  GPUHOST_ANYWHERE void take_flipped(const Span& span, GroupNoise& group,
                                     NoiseTotals& total) const {
    GeometricMean moved;
    for (std::uint64_t i = span.first; i < span.last; ++i) moved.add(level_of(movement(i)));
    // Such errors are products of two normal values, and have long tails. The bound is for a mask
    // that follows a sign.
    const Level size = lower(moved.count != 0 ? moved.deviation() + octave / 2 : 0,
                             noise.typical_terms + 5 * octave);
    total.grown += group.flipped != 0 && size > group.flipped + 2 * octave ? 1 : 0;
    group.flipped = higher(group.flipped, size);
  }

  GPUHOST_ANYWHERE void accumulate(const Span& span) const {
    const ElementType& type = references.truth_type;
    for (std::uint64_t i = span.first; i < span.last; ++i) {
      const double sum = references.value_in(errors, i) + factor * movement(i);
      set_element_bits(errors, type.bytes, i, float_bits(sum, type));
    }
  }

  // The gradient of a bias before a batch norm is zero, so no jitter shows its terms. Their
  // rounding does: it leaves a trace in the truth, and one that is vastly greater in the yardstick.
  GPUHOST_ANYWHERE Level cancelled_terms(const Span& span, Level rms) const {
    GeometricMean traces;
    for (std::uint64_t i = span.first; rms != 0 && i < span.last; ++i) {
      const Level error = level_of(references.own_error(i, truth(i)));
      if (error > rms + 16 * octave) traces.add(error);
    }
    if (2 * static_cast<std::uint64_t>(traces.count) < span.size()) return 0;
    return traces.deviation() + (references.counting_format().digits + 1) * octave;
  }

  GPUHOST_ANYWHERE void pool(const Span& span, GroupNoise& group, NoiseTotals& total) const {
    const Level rms = rms_of(span);
    // A few elements may all be small by chance.
    const auto chance = static_cast<Level>(16 / span.size()) * octave;
    group.cap = lower(higher(rms, noise.typical_size) + chance, highest_level);
    const Level cancelled = cancelled_terms(span, rms);
    group.cancelled = cancelled != 0 ? lower(cancelled + chance / 4, highest_level) : 0;
    GeometricMean terms;
    for (std::uint64_t i = span.first; i < span.last; ++i) {
      const ElementSize element(references, noise, group.cap, span, i, truth(i));
      if (element.terms == 0) continue;
      terms.add(lower(element.terms, group.cap));
      total.condition.add(level_of_one + element.terms - higher(element.own, rms));
    }
    const Level pooled = lower(terms.deviation(), group.cap);
    // Values that are only what is left of zero have no scale, and take the row's or the result's.
    group.pooled = pooled < rms + 4 * octave + chance ? pooled : 0;
    total.terms.add(group.pooled);
  }

  GPUHOST_ANYWHERE void find_own(const Span& span, GroupNoise& group, NoiseTotals& total) const {
    GeometricMean ratios;
    double squares = 0;
    std::uint64_t lost = 0;
    for (std::uint64_t i = span.first; i < span.last; ++i) {
      const double expected = truth(i);
      const ElementSize element(references, noise, group.cap, span, i, expected);
      const Level size = element.among(group);
      const double error = errors != nullptr ? fabs(factor * references.value_in(errors, i))
                                             : references.own_error(i, expected);
      const double roundings = error / references.rounding(expected, size);
      total.worst_own = higher(total.worst_own, level_of(roundings));
      const bool is_mask =
          element.own > higher(element.terms, group.pooled) + 8 * octave && roundings < 4;
      if (level_of(error) > size - 4 * octave) {
        lost += error > 0 ? 1 : 0;
      } else if (element.size != 0 && !is_mask) {
        ratios.add(level_of(fmax(roundings, 0.125)));
        squares += roundings * roundings;
      }
    }
    if (errors == nullptr) group.own = 0;
    if (ratios.count == 0 || 4 * lost > span.size()) return;
    const double rms = sqrt(squares / static_cast<double>(ratios.count));
    const Level own =
        higher(step == Step::roughness ? ratios.deviation() : level_of(rms), level_of_one - octave);
    // Adding a million terms in turn errs by 600 roundings. Much more is from steps in a function.
    if (step == Step::roughness && own > level_of(1024)) return;
    total.own.add(own);
    total.own_squares += static_cast<double>(own - level_of_one) * (own - level_of_one);
    total.own_elements += ratios.count;
    if (ratios.count >= 8) group.own = higher(group.own, own);
  }

  GPUHOST_ANYWHERE void spread(const Span& stretch) const {
    GeometricMean pooled, flipped;
    for (std::uint64_t i = stretch.first; i < stretch.last; ++i) {
      pooled.add(noise.groups[i].pooled);
      flipped.add(noise.groups[i].flipped);
    }
    const Level row =
        higher(pooled.count != 0 ? pooled.level() : noise.typical_terms, flipped.level());
    for (std::uint64_t i = stretch.first; i < stretch.last; ++i) noise.groups[i].row = row;
  }
};

}  // namespace gpuhost::device
