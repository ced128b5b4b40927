#include "runner/expectations.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/rates.hpp"
#include "core/units.hpp"

namespace gpuhost::runner {
namespace {

std::vector<std::string> missed_bounds(const CaseRecord& record, const scenario::Bounds& bounds,
                                       const DeviceRecord& device) {
  std::vector<std::string> missed;
  const auto at_least = [&](const char* key, std::optional<double> bound,
                            std::optional<double> value, double scale, const char* unit) {
    if (!bound) return;
    if (!value) {
      missed.push_back(fmt::format("{} is set, but the case declares no such work", key));
    } else if (*value < *bound) {
      missed.push_back(fmt::format("{}{} is under the bound of {}{} ({})",
                                   show_number(scale * *value), unit, show_number(scale * *bound),
                                   unit, key));
    }
  };
  // A CPU's peak is not known, and transfers to the host have another.
  if (device.peak_bytes_per_second != 0 && !record.host_memory) {
    at_least("min_peak_share", bounds.min_peak_share, analysis::peak_share(record, device), 100,
             "% of peak");
  }
  if (record.flop_type.empty() ? device.kind == DeviceKind::cuda
                               : analysis::flop_peak(record, device) != 0) {
    at_least("min_flop_peak_share", bounds.min_flop_peak_share,
             analysis::flop_peak_share(record, device), 100, "% of peak");
  }
  at_least("min_gbps", bounds.min_gbps, analysis::gbps(record), 1, " GB/s");
  at_least("min_gflops", bounds.min_gflops, analysis::gflops(record), 1, " GFLOP/s");
  const auto at_most = [&](const char* key, auto bound, auto value, auto show) {
    if (bound && value > *bound) {
      missed.push_back(
          fmt::format("{} is over the bound of {} ({})", show(value), show(*bound), key));
    }
  };
  const Timing& time = *record.time;
  at_most("max_time", bounds.max_time_ns, time.median_ns, show_duration);
  // Only a GPU case has a time per call, and only its memory is counted. On the CPU, the median is
  // the time of a call.
  at_most("max_call_time", bounds.max_call_ns, time.call_ns > 0 ? time.call_ns : time.median_ns,
          show_duration);
  at_most("max_peak_bytes", bounds.max_peak_bytes, record.peak_bytes.value_or(0), show_bytes);
  if (bounds.max_peak_bytes && !record.peak_bytes && time.call_ns > 0)
    missed.emplace_back("max_peak_bytes is set, but this case's memory cannot be counted");
  return missed;
}

}  // namespace

void apply_expectations(CaseRecord& record, const scenario::Bench& bench,
                        const scenario::Case& planned, const DeviceRecord& device) {
  if (record.time) record.missed_bounds = missed_bounds(record, bench.bounds, device);
  const bool allowed = std::ranges::count(bench.expect[planned.variant], record.status) != 0;
  record.as_expected =
      (allowed || record.status == Status::skipped) && record.missed_bounds.empty();
}

}  // namespace gpuhost::runner
