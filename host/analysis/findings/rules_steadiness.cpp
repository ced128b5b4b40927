#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/findings/rules.hpp"
#include "core/statistics.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"

namespace gpuhost::analysis::rules {
namespace {

// Differences of fewer ticks than this may come from the timer's resolution alone.
constexpr double least_ticks = 8;

// The interquartile range.
double middle_half(const std::vector<double>& sorted) {
  return quantile_of_sorted(sorted, 0.75) - quantile_of_sorted(sorted, 0.25);
}

std::vector<double> sorted_samples(const Timing& time) {
  std::vector<double> samples = time.samples_ns;
  std::ranges::sort(samples);
  return samples;
}

}  // namespace

// A busy card touches its power cap all the time. That counts only if the clock fell, and never
// under a sustained load, which is meant to reach the cap. Any other reason for throttling always
// counts.
Raised throttled(const Evidence& seen) {
  if (!seen.record.conditions || seen.record.conditions->throttles.empty()) return {};
  const Conditions& conditions = *seen.record.conditions;
  const double mhz = std::min(conditions.sm_mhz_before, conditions.sm_mhz_after);
  const bool clock_known = mhz > 0 && seen.device.sm_mhz > 0;
  const bool at_full_speed = clock_known && mhz >= (1 - steady_clock) * seen.device.sm_mhz;
  if ((at_full_speed || is_sustained(seen.record)) &&
      conditions.throttles == std::vector<std::string>{"power_cap"})
    return {};

  std::string text = "the driver reported " + join(conditions.throttles, ", ");
  if (clock_known) text += fmt::format(", at {:.0f} of {:.0f} MHz", mhz, seen.device.sm_mhz);
  if (conditions.temperature_c > 0) text += fmt::format(", at {} °C", conditions.temperature_c);
  return Advice{text,
                "Check the cooling and the power limit (nvidia-smi -q -d PERFORMANCE), and "
                "compare only with runs at the same clock."};
}

Raised clock_drift(const Evidence& seen) {
  if (!seen.record.conditions) return {};
  const Conditions& read = *seen.record.conditions;
  const double before = read.sm_mhz_before, after = read.sm_mhz_after;
  const char* remedy = "Run it again, or lock the clock with nvidia-smi --lock-gpu-clocks.";
  if (before > 0 && after > 0 && std::fabs(after - before) > steady_clock * before) {
    return Advice{
        fmt::format("the clock was {:.0f} MHz before sampling, and {:.0f} after", before, after),
        remedy};
  }
  if (read.sm_mhz_lowest >= (1 - steady_clock) * read.sm_mhz_highest) return {};
  return Advice{fmt::format("the clock moved between {:.0f} and {:.0f} MHz during sampling",
                            read.sm_mhz_lowest, read.sm_mhz_highest),
                remedy};
}

Raised clock_fell(const Evidence& seen) {
  if (seen.time.stop != Stop::clock_fell) return {};
  return Advice{fmt::format("the clock fell after {}, so sampling ended, and only those count",
                            counted(seen.time.samples_ns.size(), "sample")),
                "This is the time of a short burst. For that of a long run, and its energy, use "
                "load = \"sustained\"."};
}

// A sustained load that has not settled ends at its budget.
Raised unsettled(const Evidence& seen) {
  if (!is_sustained(seen.record) || seen.time.stop != Stop::budget) return {};
  return Advice{
      fmt::format("time and power were still moving after 12 s; the last three seconds "
                  "read from {} to {}",
                  show_duration(seen.time.ci95_ns[0]), show_duration(seen.time.ci95_ns[1])),
      "The card may still be warming up, or be shared. Run it again."};
}

Raised shared_gpu(const Evidence& seen) {
  const int others = seen.record.conditions ? seen.record.conditions->other_processes : 0;
  if (others <= 0) return {};
  return Advice{fmt::format("{} other process{} had the GPU open", others, others == 1 ? "" : "es"),
                "Its work can interrupt a launch and evict the cache. Find it with nvidia-smi, or "
                "choose an idle card with --device."};
}

// Looks for the widest gap that has at most 4% of the samples in it, and 15% or more on each side.
// It counts if it is 10% of the median (25% on the CPU, which is noisier), and twice the
// interquartile range of either group. Under 40 samples, such a gap arises too easily by chance.
Raised two_peaks(const Evidence& seen) {
  constexpr std::size_t least_samples = 40;
  constexpr double least_gap_to_width = 2;
  const double least_share = seen.on_gpu() ? 0.1 : 0.25;
  const std::vector<double> samples = sorted_samples(seen.time);
  if (samples.size() < least_samples) return {};

  const auto count = std::ssize(samples);
  const auto least_group = count * 15 / 100, stray = count / 25;
  const auto gap_at = [&](auto split) { return split[stray] - split[-1]; };
  auto split = samples.begin() + least_group;
  for (auto other = split; other + stray + least_group <= samples.end(); ++other) {
    if (gap_at(other) > gap_at(split)) split = other;
  }
  const std::vector<double> quick(samples.begin(), split), slow(split + stray, samples.end());
  if (gap_at(split) <
      std::max({least_share * seen.time.median_ns, least_ticks * seen.time.tick_ns,
                least_gap_to_width * std::max(middle_half(quick), middle_half(slow))})) {
    return {};
  }
  const double low = quantile_of_sorted(quick, 0.5), high = quantile_of_sorted(slow, 0.5);
  const auto nearer_low = std::ranges::lower_bound(samples, (low + high) / 2) - samples.begin();
  return Advice{
      fmt::format("{}% of the samples lie near {}, and the rest near {}",
                  (100 * nearer_low + count / 2) / count, show_duration(low), show_duration(high)),
      "One median cannot stand for both. Look for state that differs between launches, "
      "a change of clock, or another process."};
}

// Raised if the mean is 1.5 times the median (twice, on the CPU). The slowest sample is left out,
// and one more for each 400, since one interruption can outweigh all the rest.
Raised heavy_tail(const Evidence& seen) {
  const double least_ratio = seen.on_gpu() ? 1.5 : 2;
  std::vector<double> samples = sorted_samples(seen.time);
  if (samples.size() < 10) return {};
  const auto mean = [&] {
    return std::accumulate(samples.begin(), samples.end(), 0.0) /
           static_cast<double>(samples.size());
  };
  const double whole_mean = mean(), slowest = samples.back();
  samples.resize(samples.size() - 1 - samples.size() / 400);
  if (mean() <= least_ratio * seen.time.median_ns + seen.time.tick_ns) return {};
  return Advice{fmt::format("the mean is {} and the median {}; the slowest launch took {}",
                            show_duration(whole_mean), show_duration(seen.time.median_ns),
                            show_duration(slowest)),
                "A long run of launches costs the mean. Look for work that only some launches do, "
                "or for another process."};
}

// Raised if the median's interval is over 5% wide, or the interquartile range over 20%. The CPU
// shares its cores with the system, and is allowed 20% and 50%.
Raised noisy(const Evidence& seen) {
  const double wide_interval = seen.on_gpu() ? 0.05 : 0.2, wide_spread = seen.on_gpu() ? 0.2 : 0.5;
  const auto exceeds = [&](double width, double share) {
    return width > std::max(share * seen.time.median_ns, least_ticks * seen.time.tick_ns);
  };
  const std::vector<double> samples = sorted_samples(seen.time);
  const auto [low, high] = seen.time.ci95_ns;
  if (!exceeds(high - low, wide_interval) && !exceeds(middle_half(samples), wide_spread)) return {};
  if (!seen.time.has_interval() || two_peaks(seen)) return {};
  return Advice{
      fmt::format(
          "half of the {} samples lie outside {} to {}, and the median is known to ±{:.1f}%",
          samples.size(), show_duration(quantile_of_sorted(samples, 0.25)),
          show_duration(quantile_of_sorted(samples, 0.75)),
          50 * (high - low) / seen.time.median_ns),
      "Stop other work on the machine, or raise the budget in [measure]."};
}

}  // namespace gpuhost::analysis::rules
