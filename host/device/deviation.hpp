// How far an array is from its reference. The CPU and the GPU compile this same code.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/element_types.hpp"

namespace gpuhost::device {

// Neighbours whose RMS can stand for an element's size: a warp's worth.
inline constexpr std::uint64_t group_elements = 32;

struct Comparison {
  const void *got, *truth;
  std::uint64_t count;
  ElementType got_type, truth_type;
  bool sparse = false;  // elements that the reference left poisoned are passed over
  // Errors are counted in ulps, at the largest of an element's size, its group's RMS and `scale`.
  // Or, if `stated`, as shares of the sum of the three below, once rounding has been taken off.
  double scale = 0;
  bool stated = false;
  double ulps = 0, relative = 0, absolute = 0;
  double limit = 1;  // the largest error with which an element does not differ
};

// One element's error is max(distance - rounding, 0) / unit.
struct Gap {
  double distance = 0, rounding = 0, unit = 0;
};

struct Deviation {
  std::uint64_t compared = 0, differ = 0;
  std::uint64_t first = UINT64_MAX, worst = 0;  // the indices of one that differs, and of `largest`
  double largest = 0, squares = 0;              // of the errors
  double truth_squares = 0;

  GPUHOST_ANYWHERE void add(const Deviation& other) {
    compared += other.compared;
    differ += other.differ;
    if (other.first < first) first = other.first;
    if (other.largest > largest || (other.largest == largest && other.worst < worst)) {
      largest = other.largest;
      worst = other.worst;
    }
    squares += other.squares;
    truth_squares += other.truth_squares;
  }
};

GPUHOST_ANYWHERE bool is_finite(double value) { return fabs(value) < HUGE_VAL; }

// What an element of the reference adds to an RMS. A huge value is a mask or a sentinel, and would
// hide every error around it.
GPUHOST_ANYWHERE double truth_square(const Comparison& job, std::uint64_t index) {
  if (index >= job.count || job.stated) return 0;
  const double value =
      real_value(element_bits(job.truth, job.truth_type.bytes, index), job.truth_type);
  return fabs(value) < 0x1p90 ? value * value : 0;
}

// An 8-bit float is rounded so coarsely that its own ulps would hide any error. So its rounding is
// taken off, and the rest is counted with the 8 digits of bf16.
GPUHOST_ANYWHERE detail::FloatFormat counting_format(const ElementType& type) {
  detail::FloatFormat format = type.format();
  if (format.bits == 8) {
    format.least_exponent -= 8 - format.digits;
    format.digits = 8;
  }
  return format;
}

GPUHOST_ANYWHERE Gap integer_gap(const Comparison& job, std::uint64_t got, std::uint64_t truth) {
  const double expected = real_value(truth, job.truth_type);
  const double unit = job.absolute + job.relative * fabs(expected);
  if (job.truth_type.is_float) return {fabs(real_value(got, job.got_type) - expected), 0.5, unit};
  const std::uint64_t flip = job.got_type.is_signed ? job.got_type.sign_bit() : 0;
  const std::uint64_t a = got ^ flip, b = truth ^ flip;
  return {static_cast<double>(a > b ? a - b : b - a), 0, unit};
}

GPUHOST_ANYWHERE Gap gap_at(const Comparison& job, std::uint64_t index, double group_squares) {
  const std::uint64_t got_bits = element_bits(job.got, job.got_type.bytes, index);
  const std::uint64_t truth_bits = element_bits(job.truth, job.truth_type.bytes, index);
  if (!job.got_type.is_float) return integer_gap(job, got_bits, truth_bits);
  if (got_bits == poison_bits(job.got_type, 0)) return {HUGE_VAL};

  const detail::FloatFormat format = job.got_type.format();
  double got = real_value(got_bits, job.got_type),
         expected = real_value(truth_bits, job.truth_type);
  if (!is_finite(expected)) {
    const bool unwritten = truth_bits == poison_bits(job.truth_type, 0);
    const bool both_nan = std::isnan(got) && std::isnan(expected);
    return {got == expected || (both_nan && !unwritten) ? 0 : HUGE_VAL};
  }
  detail::allow_overflow(got, expected, format);
  const double distance = fabs(got - expected), step = detail::spacing(expected, format);
  const double rounding = job.truth_type.code == job.got_type.code ? 0 : step / 2;
  if (job.stated) {
    return {distance, rounding, job.ulps * step + job.relative * fabs(expected) + job.absolute};
  }
  const double size = fmax(fmax(fabs(expected), job.scale), sqrt(group_squares / group_elements));
  return {distance, format.bits == 8 ? step / 2 : 0,
          detail::spacing(size, counting_format(job.got_type))};
}

// `group_squares` is the sum of truth_square() over the element's group.
GPUHOST_ANYWHERE void tally_element(const Comparison& job, std::uint64_t index,
                                    double group_squares, Deviation& total) {
  if (job.sparse &&
      element_bits(job.truth, job.truth_type.bytes, index) == poison_bits(job.truth_type, 0)) {
    return;
  }
  const Gap gap = gap_at(job, index, group_squares);
  const double excess = gap.distance - gap.rounding;
  double error = 0;
  if (!is_finite(excess)) {
    error = HUGE_VAL;
  } else if (excess > 0) {
    // Where nothing is allowed, any error is vast, yet a larger one is still worse.
    error = gap.unit > 0 ? excess / gap.unit : 0x1p900 * (excess + 0x1p-800);
  }
  const bool differs = error > job.limit;
  total.add({1, differs ? 1U : 0U, differs ? index : UINT64_MAX, index, error, error * error, 0});
}

}  // namespace gpuhost::device
