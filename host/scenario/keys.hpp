// Every key of the scenario format. A test holds scenario.schema.json to these lists.
#pragma once

#include <array>
#include <string_view>

namespace gpuhost::scenario {

inline constexpr int scenario_format = 1;

inline constexpr auto scenario_keys = std::to_array<std::string_view>(
    {"format", "title", "plugin_dirs", "measure", "report", "bench"});
inline constexpr auto bench_keys = std::to_array<std::string_view>(
    {"name", "note", "plugin", "variants", "baseline", "expect", "params", "points", "tune",
     "where", "measure", "bounds", "report"});
inline constexpr auto measure_keys =
    std::to_array<std::string_view>({"cache", "timer", "inputs", "load", "timeout", "precision",
                                     "min_launches", "budget", "min_samples", "max_samples"});
inline constexpr auto bounds_keys =
    std::to_array<std::string_view>({"min_peak_share", "min_flop_peak_share", "min_gbps",
                                     "min_gflops", "max_time", "max_call_time", "max_peak_bytes"});
inline constexpr auto report_keys = std::to_array<std::string_view>({"lessons", "kernels", "mute"});
inline constexpr auto sweep_keys = std::to_array<std::string_view>({"from", "to", "times", "step"});

}  // namespace gpuhost::scenario
