// How a time changed between two runs, judged by how much it varies from process to process.
//
// The method. A median moves more between fresh processes than its interval within one suggests, so
// each process's median is one observation. The ratio is that of their geometric means. Its
// interval is Student's t on their logarithms, with the standard deviation pooled over both files,
// and with Bonferroni's correction for the number of cases.
//
// A few medians can agree by luck, or fall on one tick of the timer. So the standard deviation is
// taken as at least each of:
// - a floor (floor_for), plus the excess over it of the cases nearest in duration (lend_priors);
// - the standard error of a median within its process, on the side that faces the other file;
// - the faster file's own standard deviation, given three repeats.
//
// Two rules keep a greater slowdown from ever being harder to find. The slower file's times may be
// winsorized (LowerBound::showing); and repeats that lie plain_ratio apart are a change, whatever
// the interval.
//
// What it can detect. Among 30 GPU cases, single runs can show a change of about 13% at 4 µs, 3.3%
// at 20 µs and 2% at 1 ms. On a quiet card, three repeats can show 2% at 20 µs. Of the time per
// call, single runs can show a doubling or a tripling. False alarms are likelier where a few cases
// are far noisier than the rest: in simulations of 32 cases, four of them 30 times as noisy, 15% of
// comparisons raise one with two repeats, 4% with three and 1% with five. About half of those are
// repeats that lie plain_ratio apart by chance. tests/results/ratio_test.cpp has the simulations.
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
  bool per_call = false;  // they are times per call, and so have the host's noise in them
};

// Where the spread between processes came from. With under four in all, the floor stands alone.
enum class Basis { repeats, floor };
constexpr auto enum_names(Basis) { return std::to_array<std::string_view>({"repeats", "floor"}); }

// The standard deviation of medians between fresh processes: a fixed time and a share, in
// quadrature.
struct Floor {
  double fixed_ns;
  double share;
};

Floor floor_for(DeviceKind kind, Basis basis, bool per_call = false);

// A change must be past the threshold, and its interval must exclude 1. `same` means that, with 95%
// confidence for this case alone, any change is within the threshold.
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

// New repeats that all take this many times as long as every old one need no statistics. The time
// per call has the host's noise in it, and needs more.
inline constexpr double plain_ratio = 1.5, plain_call_ratio = 3;

// `threshold` is the least change that matters: 0.02 for 2%.
std::vector<Ratio> estimate_ratios(const std::vector<Medians>& cases, double threshold);

}  // namespace gpuhost::analysis
