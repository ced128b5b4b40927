// How a time changed between two runs, judged by how much it varies from process to process.
// docs/compare.md gives the method.
#pragma once

#include <vector>

#include "core/enums.hpp"

namespace gpuhost::analysis {

// One case in one file: a median from each process, at least one, and all above 0.
struct Repeats {
  std::vector<double> medians_ns;
  // The standard error of a median as seen from within its process, as a share of it, on each side.
  double error_below = 0;
  double error_above = 0;
};

struct Medians {
  Repeats before, after;
  DeviceKind kind = DeviceKind::cuda;
  bool per_call = false;  // they are times for each call, which a host's noise is in
};

enum class Basis { repeats, floor };  // what the spread between processes was taken from
constexpr auto enum_names(Basis) { return std::to_array<std::string_view>({"repeats", "floor"}); }

// The standard deviation of medians between fresh processes: a fixed time and a share, in
// quadrature.
struct Floor {
  double fixed_ns;
  double share;
};

Floor floor_for(DeviceKind kind, Basis basis, bool per_call = false);

enum class Shift { slower, faster, same, inconclusive };

struct Ratio {
  double estimate = 1;  // after / before, of the geometric means
  double low = 1;
  double high = 1;
  Basis basis = Basis::floor;
  Shift shift = Shift::inconclusive;
};

// The chance that all the intervals of one comparison hold at once.
inline constexpr double joint_confidence = 0.99;

// New repeats that all take this many times as long as the old ones need no statistics.
inline constexpr double plain_ratio = 1.5, plain_call_ratio = 3;

// `threshold` is the least change that matters: 0.02 for 2%.
std::vector<Ratio> estimate_ratios(const std::vector<Medians>& cases, double threshold);

}  // namespace gpuhost::analysis
