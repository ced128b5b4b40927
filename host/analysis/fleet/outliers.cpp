#include "analysis/fleet/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "analysis/case_summary.hpp"
#include "analysis/fleet/outlier_evidence.hpp"
#include "analysis/group_by.hpp"
#include "analysis/identity.hpp"
#include "core/statistics.hpp"

namespace gpuhost::analysis {
namespace {

constexpr std::size_t least_devices = 3;   // of two that differ, either may be the odd one
constexpr double false_alarm_rate = 0.01;  // for a whole fleet
constexpr double least_offset = 0.03;      // healthy cards of one model differ by less
constexpr double process_jitter_ns = 300;  // short kernels differ by this between processes
constexpr double lone_offset = 0.10;       // what one case needs to name a device by itself
constexpr std::size_t several_cases = 3;   // that name a device, however slightly they stand out

using SummariesById = std::map<std::string_view, std::vector<CaseSummary>>;

// An offset is the logarithm of a device's time over the median of all devices'.
struct Reading {
  std::string_view device;
  const CaseRecord* record = nullptr;
  double offset = 0;
};

struct TimedCase {
  std::vector<Reading> readings;
  double median_ns = 0;
  double deviation = 0;
};

struct DeviceOffsets {
  std::vector<double> offsets;
  std::vector<double> jitters;  // process_jitter_ns as a share of each case's time
  Records timed, off, failed;
  Reading worst;
};
using OffsetsByDevice = std::map<std::string_view, DeviceOffsets>;

// The median absolute deviation, scaled to a normal standard deviation (Rousseeuw and Croux, 1993).
// Widening it for few readings is our own rule.
double robust_deviation(std::vector<double> values, std::size_t readings) {
  const double centre = median(values);
  for (double& value : values) value = std::fabs(value - centre);
  const double widening = 1 + 4 / static_cast<double>(readings);
  return 1.4826 * widening * median(std::move(values));
}

// The z-score that the largest of so many normal values exceeds at the false alarm rate, by the
// union bound and the Chernoff bound on a normal tail.
double deviations_allowed(std::size_t comparisons) {
  return std::sqrt(2 * std::log(static_cast<double>(comparisons) / false_alarm_rate));
}

void note_failures(const std::vector<CaseSummary>& devices, OffsetsByDevice& by_device) {
  if (2 * std::ranges::count_if(devices, &CaseSummary::is_ok) <= std::ssize(devices)) return;
  for (const CaseSummary& summary : devices) {
    if (summary.is_ok() || summary.record->as_expected) continue;
    by_device[summary.device].failed.push_back(summary.record);
  }
}

void note_offsets(const std::vector<TimedCase>& cases, OffsetsByDevice& by_device) {
  std::size_t comparisons = 0;
  std::vector<double> deviations;
  for (const TimedCase& timed : cases) {
    comparisons += timed.readings.size();
    deviations.push_back(timed.deviation);
  }
  // A few devices may agree closely by chance, so no case counts as steadier than the usual one.
  const double usual_deviation = median(deviations);
  for (const TimedCase& timed : cases) {
    const double jitter = process_jitter_ns / timed.median_ns;
    const double noise =
        deviations_allowed(comparisons) * std::max(timed.deviation, usual_deviation);
    const double limit = std::max({noise, least_offset, jitter});
    for (const Reading& reading : timed.readings) {
      DeviceOffsets& own = by_device[reading.device];
      own.offsets.push_back(reading.offset);
      own.jitters.push_back(jitter);
      own.timed.push_back(reading.record);
      const bool off = std::fabs(reading.offset) > limit;
      const bool worse = std::fabs(reading.offset) >= std::fabs(own.worst.offset);
      if (own.off.empty() ? off || worse : off && worse) own.worst = reading;
      if (off) own.off.push_back(reading.record);
    }
  }
}

// How far the median of a healthy device's offsets may lie from zero by chance.
double overall_noise(const OffsetsByDevice& by_device) {
  std::vector<double> overall;
  std::size_t readings = 0;
  for (const auto& [device, own] : by_device) {
    if (!own.offsets.empty()) overall.push_back(median(own.offsets));
    readings += own.offsets.size();
  }
  if (overall.empty()) return 0;
  return deviations_allowed(overall.size()) * robust_deviation(overall, readings);
}

bool times_stand_out(const DeviceOffsets& own, double noise) {
  if (own.offsets.empty()) return false;
  if (own.off.size() >= several_cases) return true;
  if (!own.off.empty() && std::fabs(own.worst.offset) > lone_offset) return true;
  const double jitter = median(own.jitters) / std::sqrt(own.jitters.size());
  return std::fabs(median(own.offsets)) > std::max({noise, least_offset, jitter});
}

// Other devices' records of the same cases: enough of them for a median.
Records peers_of(std::string_view device, const Records& own, const SummariesById& cases) {
  constexpr std::size_t enough = 2000;
  Records peers;
  for (const CaseRecord* record : own) {
    for (const CaseSummary& other : cases.at(record->id)) {
      if (other.device != device) peers.push_back(other.repeats.front());
    }
    if (peers.size() >= enough) break;
  }
  return peers;
}

std::vector<Outlier> outliers_among(const Results& results, const SummariesById& cases,
                                    const OffsetsByDevice& by_device) {
  std::vector<Outlier> outliers;
  const double noise = overall_noise(by_device);
  for (const auto& [device, own] : by_device) {
    const bool by_time = times_stand_out(own, noise);
    if (!by_time && own.failed.empty()) continue;
    const Records& off_or_all = own.off.empty() ? own.timed : own.off;
    const Records& telling = by_time ? off_or_all : own.failed;
    Outlier& outlier = outliers.emplace_back();
    outlier.host = results.runs[telling.front()->run].host;
    outlier.device = *device_of(results, *telling.front());
    outlier.cases = own.offsets.size();
    outlier.cases_off = own.off.size();
    outlier.ratio = std::exp(median(own.offsets));
    if (by_time) {
      outlier.worst_id = own.worst.record->id;
      outlier.worst_ratio = std::exp(own.worst.offset);
    }
    for (const CaseRecord* record : own.failed) outlier.failed_ids.push_back(record->id);
    outlier.evidence = outlier_evidence(results, telling, peers_of(device, telling, cases));
  }
  std::ranges::stable_sort(outliers, std::greater(), [](const Outlier& outlier) {
    return std::pair(outlier.failed_ids.size(), outlier.worst_ratio);
  });
  return outliers;
}

Fleet compare_fleet(const Results& results, const SummariesById& cases) {
  Fleet fleet;
  OffsetsByDevice by_device;
  std::vector<TimedCase> timed;
  for (const auto& [id, devices] : cases) {
    if (devices.size() < 2) continue;
    fleet.model = device_of(results, *devices.front().record)->name;
    note_failures(devices, by_device);
    std::vector<Reading> readings;
    std::vector<double> times;
    for (const CaseSummary& summary : devices) {
      by_device.try_emplace(summary.device);
      if (!summary.is_timed()) continue;
      readings.push_back({summary.device, summary.repeats.front()});
      times.push_back(summary.median_ns);
    }
    if (times.size() < 2) continue;
    const double middle = median(times);
    const auto [fastest, slowest] = std::ranges::minmax(times);
    fleet.spreads.push_back({std::string(id), times.size(), fastest, middle, slowest});
    if (times.size() < least_devices) continue;
    std::vector<double> offsets(times.size());
    for (std::size_t i = 0; i < times.size(); ++i) {
      readings[i].offset = offsets[i] = std::log(times[i] / middle);
    }
    timed.push_back(
        {std::move(readings), middle, robust_deviation(std::move(offsets), times.size())});
  }
  note_offsets(timed, by_device);
  fleet.devices = by_device.size();
  fleet.outliers = outliers_among(results, cases, by_device);
  std::ranges::stable_sort(fleet.spreads, std::greater(), [](const Spread& spread) {
    return spread.slowest_ns / spread.fastest_ns;
  });
  return fleet;
}

}  // namespace

std::vector<Fleet> compare_devices(const Results& results) {
  Records ran = addresses(results.cases);
  std::erase_if(ran, [&](const CaseRecord* record) {
    return record->status == Status::skipped || device_of(results, *record) == nullptr;
  });
  std::map<std::string, SummariesById> models;
  for (const Records& records : group_by(ran, std::mem_fn(&CaseRecord::id))) {
    for (CaseSummary& summary : summarize_case(results, records)) {
      const CaseRecord& record = *summary.record;
      models[model_identity(results, record)][record.id].push_back(std::move(summary));
    }
  }
  std::vector<Fleet> fleets;
  for (const auto& [model, cases] : models) {
    Fleet fleet = compare_fleet(results, cases);
    if (!fleet.spreads.empty() || !fleet.outliers.empty()) fleets.push_back(std::move(fleet));
  }
  return fleets;
}

}  // namespace gpuhost::analysis
