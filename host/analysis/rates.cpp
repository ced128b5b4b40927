#include "analysis/rates.hpp"

#include <algorithm>

namespace gpuhost::analysis {
namespace {

std::optional<double> per_nanosecond(std::uint64_t work, const CaseRecord& record) {
  if (work == 0 || !record.time || !(record.time->median_ns > 0)) return std::nullopt;
  return static_cast<double>(work) / record.time->median_ns;
}

double share_of_highest_clock(const CaseRecord& record, const DeviceRecord& device) {
  const double mhz = clock_mhz(record);
  return mhz > 0 && device.sm_mhz > 0 ? mhz / device.sm_mhz : 1;
}

}  // namespace

const DeviceRecord& device_or_blank(const Results& results, const CaseRecord& record) {
  static const DeviceRecord blank;
  const DeviceRecord* device = device_of(results, record);
  return device != nullptr ? *device : blank;
}

std::optional<double> gbps(const CaseRecord& record) {
  return per_nanosecond(record.bytes, record);
}

std::optional<double> gflops(const CaseRecord& record) {
  return per_nanosecond(record.flops, record);
}

std::optional<double> peak_share(const CaseRecord& record, const DeviceRecord& device) {
  const std::optional<double> rate = gbps(record);
  if (!rate || record.host_memory || device.peak_bytes_per_second <= 0) return std::nullopt;
  return *rate * 1e9 / device.peak_bytes_per_second;
}

double flop_peak(const CaseRecord& record, const DeviceRecord& device) {
  for (const FlopPeak& peak : flop_peaks) {
    if (record.flop_type == peak.type) return device.*peak.flops;
  }
  return 0;
}

std::optional<double> counter_of(const CaseRecord& record, std::string_view name) {
  for (const Metric& metric : record.counters) {
    if (metric.name == name && std::isfinite(metric.value)) return metric.value;
  }
  return std::nullopt;
}

// The highest reading, so that a clock that moved never flatters the kernel.
double clock_mhz(const CaseRecord& record) {
  if (!record.conditions) return 0;
  const Conditions& read = *record.conditions;
  return std::max({read.sm_mhz_before, read.sm_mhz_after, read.sm_mhz_highest});
}

bool clocks_differ(const CaseRecord& record, const CaseRecord& other) {
  const auto [low, high] = std::minmax({clock_mhz(record), clock_mhz(other)});
  return low > 0 && low < (1 - steady_clock) * high;
}

std::optional<double> flop_peak_share(const CaseRecord& record, const DeviceRecord& device) {
  const std::optional<double> rate = gflops(record);
  const double peak = flop_peak(record, device);
  if (!rate || peak <= 0) return std::nullopt;
  const double share = *rate * 1e9 / (peak * share_of_highest_clock(record, device));
  if (record.flop_type_assumed && share > (1 + steady_clock) * flop_headroom(record, device))
    return std::nullopt;
  return share;
}

// The tensor cores of sm_80 and sm_90 multiply f64 at twice the plain rate. A GeForce card's peaks
// are for sums in f32, which it makes at half rate; sums in f16, and block-scaled fp8, are not
// slowed.
double flop_headroom(const CaseRecord& record, const DeviceRecord& device) {
  const std::string& type = record.flop_type;
  if (type == "f64")
    return device.compute_capability == 80 || device.compute_capability == 90 ? 2 : 1;
  return (type == "f16" || type == "fp8") && device.name.find("GeForce") != std::string::npos ? 2
                                                                                              : 1;
}

// Any call to the driver takes a few microseconds, so 5 µs are allowed beyond a quarter more.
bool host_sets_pace(double median_ns, double call_ns) { return call_ns > 1.25 * median_ns + 5e3; }

}  // namespace gpuhost::analysis
