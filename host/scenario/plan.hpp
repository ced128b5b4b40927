// Scenarios, validated and expanded into the cases to run.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plugins/descriptor.hpp"
#include "results/record.hpp"

namespace gpuhost::scenario {

// What a case that is ok must also reach to be as expected.
struct Bounds {
  std::optional<double> min_peak_share;       // of the peak memory bandwidth, from 0 to 1
  std::optional<double> min_flop_peak_share;  // of the peak for the case's flop_type
  std::optional<double> min_gbps;
  std::optional<double> min_gflops;
  std::optional<double> max_time_ns, max_call_ns;
  std::optional<std::uint64_t> max_peak_bytes;
  bool operator==(const Bounds&) const = default;
};

struct Bench {
  BenchRecord record;
  plugins::PluginInfo plugin;  // with its variants' spaces as the scenario narrows them
  std::string folder;          // its scenario's
  Sampling sampling;
  double timeout_ns = default_timeout_ns;
  Bounds bounds;
  std::vector<std::vector<Status>> expect;  // the allowed statuses, for each of plugin.variants
};

struct Case {
  std::string id;
  std::uint32_t bench = 0;    // in Plan::benches
  std::uint32_t variant = 0;  // in that bench's plugin.variants
  std::vector<Param> params;  // those that the scenario sets, in its order
  Cache cache = Cache::cold;
  Timer timer = Timer::trace;
  std::vector<Param> tuning;      // a value for each of its variant's tunables
  std::vector<ListEntry> pins{};  // for the autotuners that it calls
};

struct Plan {
  std::vector<FileRecord> scenarios;
  std::vector<Bench> benches;
  std::vector<Case> cases;  // by bench, then parameters, cache and timer, then variant
  std::vector<std::string> warnings;
};

struct PlanRequest {
  std::vector<std::string> files;     // scenarios; or plugins, to run at their defaults
  std::vector<std::string> settings;  // each KEY=VALUE of --set
  std::optional<std::string> filter;  // a regular expression, searched for in each id
  std::vector<std::string> finding_codes;
  bool for_tuning = false;  // a --set of a tunable then only narrows it, and does not sweep it
};

// Finds the plugin that a bench names: a plugin's name, or the absolute path of its file.
// `folders` are the scenario's plugin_dirs, made absolute. Throws InputError with the cause.
using PluginLookup = std::function<plugins::PluginInfo(const std::string& name,
                                                       const std::vector<std::string>& folders)>;

// Throws one InputError that lists every mistake in the files, a line each.
Plan make_plan(const PlanRequest& request, const PluginLookup& find_plugin);

}  // namespace gpuhost::scenario
