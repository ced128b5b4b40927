// Google Benchmark's JSON. A repetition is one process: samples from one process agree too well to
// give its U test an honest answer.
#include <algorithm>

#include "core/json.hpp"
#include "core/strings.hpp"
#include "report/formats/formats.hpp"
#include "report/model/labels.hpp"
#include "report/model/rows.hpp"

namespace gpuhost::report {
namespace {

Json gbench_context(const Results& results) {
  const RunRecord& run = results.runs.front();
  int threads = 1;
  double mhz = 0;
  std::vector<std::string> gpus;
  for (const DeviceRecord& device : run.devices) {
    if (device.kind == DeviceKind::cuda) {
      add_once(gpus, device.name);
    } else {
      threads = device.multiprocessors;
      mhz = device.sm_mhz;
    }
  }
  return {{"date", run.started},
          {"host_name", run.host},
          {"executable", "gpuhost"},
          {"num_cpus", threads},
          {"mhz_per_cpu", static_cast<int>(mhz)},
          {"cpu_scaling_enabled", false},
          {"caches", Json::array()},
          {"library_build_type", "release"},
          {"gpuhost_version", run.version},
          {"gpu", join(gpus, ", ")},
          {"driver", run.driver}};
}

// Readers match and print cpu_time, so it holds the device's time too.
void add_time(Json& json, const CaseRecord& record, double nanoseconds) {
  json["threads"] = 1;
  json["real_time"] = json_number(nanoseconds);
  json["cpu_time"] = json_number(nanoseconds);
  json["time_unit"] = "ns";
  for (const auto& [name, work] : {std::pair("bytes_per_second", record.bytes),
                                   {"items_per_second", record.items},
                                   {"flops_per_second", record.flops}}) {
    if (work > 0) json[name] = json_number(static_cast<double>(work) / nanoseconds * 1e9);
  }
}

// As user counters.
void add_callers_cost(Json& json, double call_ns, std::optional<std::uint64_t> peak_bytes) {
  if (call_ns > 0) json["call_ns"] = json_number(call_ns);
  if (peak_bytes) json["peak_bytes"] = *peak_bytes;
}

void add_benchmarks(Json& benchmarks, const Row& row, const std::string& name, std::size_t family) {
  const auto add = [&](const std::string& suffix, const char* run_type) -> Json& {
    benchmarks.push_back({{"name", name + suffix},
                          {"family_index", family},
                          {"per_family_instance_index", 0},
                          {"run_name", name},
                          {"run_type", run_type},
                          {"repetitions", row.time->medians}});
    return benchmarks.back();
  };
  std::size_t repetition = 0;
  for (const CaseRecord* record : row.repeats) {
    if (!record->time) continue;
    Json& iteration = add("", "iteration");
    iteration["repetition_index"] = repetition++;
    iteration["iterations"] = std::max<std::size_t>(record->time->samples_ns.size(), 1);
    add_time(iteration, *record, record->time->median_ns);
    add_callers_cost(iteration, record->time->call_ns, record->peak_bytes);
  }
  if (repetition < 2) return;
  Json& aggregate = add("_median", "aggregate");
  aggregate["aggregate_name"] = "median";
  aggregate["aggregate_unit"] = "time";
  aggregate["iterations"] = repetition;
  add_time(aggregate, *row.record, row.time->median_ns);
  add_callers_cost(aggregate, row.call_ns, row.peak_bytes);
}

}  // namespace

std::string gbench_report(const Results& results) {
  const bool with_host = several_hosts(results);
  Json json = {{"context", gbench_context(results)}, {"benchmarks", Json::array()}};
  if (!results.complete) json["context"]["incomplete"] = join(results.warnings, "; ");
  std::size_t family = 0;
  for (const BenchRows& bench : rows_by_bench(results)) {
    for (std::size_t i = 0; i < bench.rows.size(); ++i) {
      if (!bench.rows[i].time) continue;
      add_benchmarks(json["benchmarks"], bench.rows[i], unique_name(bench, i, with_host), family++);
    }
  }
  return one_line(json) + '\n';
}

}  // namespace gpuhost::report
