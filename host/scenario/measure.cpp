#include "scenario/measure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "scenario/fields.hpp"
#include "scenario/keys.hpp"

namespace gpuhost::scenario {
namespace {

constexpr std::int64_t most_launches = 1'000'000'000;
constexpr std::int64_t most_samples = 1'000'000;
constexpr double longest_ns = 1000 * 3600e9;

// Reads the enumerators up to `last`.
template <class Enum>
std::vector<Enum> read_modes(const Node& node, Enum last, Problems& problems) {
  const Keys names = Keys(names_of<Enum>).first(static_cast<std::size_t>(last) + 1);
  std::vector<Enum> modes;
  for (const std::size_t index : read_choices(node, as_strings(names), problems)) {
    modes.push_back(static_cast<Enum>(index));
  }
  return modes;
}

double read_wait(const Node& node) {
  const double nanoseconds = read_duration(node);
  if (nanoseconds > longest_ns) refuse(node, R"(is out of range; it must be at most "1000h")");
  return nanoseconds;
}

double positive(const Node& node, double (*read)(const Node&)) {
  const double value = read(node);
  if (value <= 0) refuse(node, "is out of range; it must be more than zero");
  return value;
}

double read_precision(const Node& node, Problems& problems) {
  const double share = read_share(node);
  const auto* text = node.get<std::string>();
  if (share >= 0.5 && (text == nullptr || text->find('%') == std::string::npos)) {
    problems.warn(node.at, fmt::format(R"(precision = {0} means {1:g}%; for {0}%, write "{0}%")",
                                       share, 100 * share));
  }
  return share;
}

// An inherited limit gives way to the one that this table sets.
void read_sample_counts(const Node& table, Sampling& sampling, Problems& problems) {
  std::int64_t least = 1;
  read_key(table, "min_samples", problems, [&](const Node& node) {
    least = sampling.min_samples = read_integer(node, 1, most_samples);
    sampling.max_samples = std::max(sampling.max_samples, least);
  });
  read_key(table, "max_samples", problems, [&](const Node& node) {
    const std::int64_t most = read_integer(node, 1, most_samples);
    if (most < least) refuse(node, fmt::format("is less than min_samples = {}", least));
    sampling.max_samples = most;
    sampling.min_samples = std::min(sampling.min_samples, most);
  });
}

}  // namespace

Measure read_measure(const Node& table, Measure inherited, Problems& problems) {
  check_keys(table, measure_keys, "[measure]", problems);
  Sampling& sampling = inherited.sampling;
  read_key(table, "cache", problems,
           [&](const Node& node) { inherited.caches = read_modes(node, Cache::dirty, problems); });
  read_key(table, "timer", problems,
           [&](const Node& node) { inherited.timers = read_modes(node, Timer::graph, problems); });
  read_key(table, "inputs", problems, [&](const Node& node) {
    sampling.inputs = static_cast<Inputs>(read_choice(node, as_strings(names_of<Inputs>)));
  });
  read_key(table, "load", problems, [&](const Node& node) {
    sampling.load = static_cast<Load>(read_choice(node, as_strings(names_of<Load>)));
  });
  read_key(table, "timeout", problems,
           [&](const Node& node) { inherited.timeout_ns = positive(node, read_wait); });
  read_key(table, "precision", problems,
           [&](const Node& node) { sampling.precision = read_precision(node, problems); });
  read_key(table, "min_launches", problems,
           [&](const Node& node) { sampling.min_launches = read_integer(node, 1, most_launches); });
  read_key(table, "budget", problems,
           [&](const Node& node) { sampling.budget_ns = read_wait(node); });
  read_sample_counts(table, sampling, problems);
  return inherited;
}

Bounds read_bounds(const Node& table, Problems& problems) {
  check_keys(table, bounds_keys, "[bench.bounds]", problems);
  const auto bound = [&](std::string_view key, double (*read)(const Node&)) {
    std::optional<double> value;
    read_key(table, key, problems, [&](const Node& node) { value = positive(node, read); });
    return value;
  };
  Bounds bounds{.min_peak_share = bound("min_peak_share", read_share),
                .min_flop_peak_share = bound("min_flop_peak_share", read_share),
                .min_gbps = bound("min_gbps", read_real),
                .min_gflops = bound("min_gflops", read_real),
                .max_time_ns = bound("max_time", read_duration),
                .max_call_ns = bound("max_call_time", read_duration)};
  read_key(table, "max_peak_bytes", problems,
           [&](const Node& node) { bounds.max_peak_bytes = read_integer(node, 0, INT64_MAX); });
  return bounds;
}

Display read_display(const Node& table, Display inherited, const std::vector<std::string>& codes,
                     Problems& problems) {
  check_keys(table, report_keys, "[report]", problems);
  read_key(table, "lessons", problems,
           [&](const Node& node) { inherited.lessons = read_boolean(node); });
  read_key(table, "kernels", problems,
           [&](const Node& node) { inherited.kernels = read_boolean(node); });
  read_key(table, "mute", problems, [&](const Node& node) {
    for (const std::size_t index : read_choices(node, codes, problems))
      inherited.muted.push_back(codes[index]);
  });
  return inherited;
}

}  // namespace gpuhost::scenario
