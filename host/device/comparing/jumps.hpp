// Where a reference jumps when its inputs are jittered: at a tie, a routing choice or a rounding
// boundary. A result that is far from the truth is right where it lands as such a run did.
#pragma once

#include "deviation.hpp"

namespace gpuhost::device {

struct Jumps {
  std::uint64_t jumped = 0;  // elements of the run
  std::uint64_t landed = 0;  // far elements of the result, for the first time

  GPUHOST_ANYWHERE void add(const Jumps& other) {
    jumped += other.jumped;
    landed += other.landed;
  }
};

// Sets the comparison's marks by one run. Its parts are groups.
struct JumpSearch {
  using Total = Jumps;

  Comparison comparison;
  const void* run;  // like the truth
  double drift;     // how far the run moves an element that does not jump, as a share of its size
  std::uint32_t rank = 0;
  std::uint64_t shape[GPUHOST_MAX_RANK] = {};

  GPUHOST_ANYWHERE std::uint64_t parts() const { return comparison.parts(); }

  GPUHOST_ANYWHERE void add(std::uint64_t part, Jumps& total) const {
    const References& references = comparison.references;
    const Span span = references.groups[part];
    const GroupNoise group = comparison.noise.group(part);
    std::uint32_t jumped = 0, far = 0, near_run = 0;  // a bit for each element
    for (std::uint64_t i = span.first; i < span.last; ++i) {
      if (references.sparse && references.is_unwritten(i)) continue;
      const Gap gap = comparison.gap_at(group, span, i);
      const std::uint32_t bit = 1U << (i - span.first);
      if (jumps(gap, i)) {
        jumped |= bit;
        ++total.jumped;
      }
      if (gap.is_far()) far |= bit;
      if (gap.is_far() && is_near_run(gap, i)) near_run |= bit;
    }
    // Some floats of a row that has jumped move little, by chance.
    if (jumped != 0 && !is_discrete()) jumped = UINT32_MAX;
    for (std::uint64_t i = span.first; i < span.last; ++i) {
      const std::uint32_t bit = 1U << (i - span.first);
      if ((far & bit) == 0) continue;
      std::uint8_t& mark = comparison.marks[i];
      if ((jumped & bit) != 0) mark |= has_jumped;
      if ((jumped & near_run & bit) == 0) {
        mark |= has_missed;
      } else if ((mark & has_landed) == 0 && !repeats_an_index(i)) {
        mark |= has_landed;
        ++total.landed;
      }
    }
  }

 private:
  GPUHOST_ANYWHERE const ElementType& run_type() const { return comparison.references.truth_type; }
  GPUHOST_ANYWHERE std::uint64_t run_bits(std::uint64_t i) const {
    return element_bits(run, run_type().bytes, i);
  }
  GPUHOST_ANYWHERE bool is_discrete() const {
    return !run_type().is_float || run_type().bytes == 1;
  }

  GPUHOST_ANYWHERE bool jumps(const Gap& gap, std::uint64_t i) const {
    const double moved = comparison.distance(run_bits(i), run_type(),
                                             comparison.references.truth_bits(i), run_type());
    if (is_discrete()) return moved > 0;
    return moved > fmax(far_share * gap.allowed.bulk, 8 * drift * value_of(gap.allowed.size));
  }

  GPUHOST_ANYWHERE bool is_near_run(const Gap& gap, std::uint64_t i) const {
    const References& references = comparison.references;
    const double distance =
        comparison.distance(comparison.got_bits(i), references.type, run_bits(i), run_type());
    if (is_discrete() || distance == 0) return distance == 0;
    // Beyond a jump the sizes may be larger than the truth's.
    const double there = references.size_of(references.value_in(run, i));
    const double rounding = comparison.tolerance.outlier * comparison.tolerance.roundings *
                            references.rounding(there, 0);
    const double drifted = 4 * drift * fmax(there, value_of(gap.allowed.size));
    return distance < gap.excess &&
           distance - gap.rounding <= fmax(gap.allowed.limit, fmax(rounding, drifted));
  }

  // Each of two tied places may hold either index, but not both the same one. Ties lie close
  // together, and 8 bits are taken for quantized values, which repeat all the time.
  GPUHOST_ANYWHERE bool repeats_an_index(std::uint64_t i) const {
    constexpr std::uint64_t farthest = 256;
    if (run_type().is_float || run_type().bytes == 1) return false;
    const std::uint64_t index = comparison.got_bits(i);
    std::uint64_t stride = 1;
    for (std::uint32_t axis = rank; axis-- > 0; stride *= shape[axis]) {
      const std::uint64_t place = i / stride % shape[axis];
      const std::uint64_t last = place + farthest < shape[axis] ? place + farthest : shape[axis];
      bool in_result = false, in_run = false;
      for (std::uint64_t at = place > farthest ? place - farthest : 0; at < last && !in_run; ++at) {
        if (at == place) continue;
        const std::uint64_t other = i + (at - place) * stride;
        in_result = in_result || comparison.got_bits(other) == index;
        in_run = run_bits(other) == index;
      }
      if (in_result && !in_run) return true;
    }
    return false;
  }
};

}  // namespace gpuhost::device
