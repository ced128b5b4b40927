// What follows from a case's record. A rate is absent if the case has no time or no declared work.
#pragma once

#include <optional>
#include <string>

#include "results/record.hpp"

namespace gpuhost::analysis {

// A device with no name and no peaks stands in for one that the case's run does not describe.
const DeviceRecord& device_or_blank(const Results& results, const CaseRecord& record);

std::optional<double> gbps(const CaseRecord& record);
std::optional<double> gflops(const CaseRecord& record);

// Of the peak memory bandwidth, which is 1. Absent if that is unknown, or the case uses host
// memory.
std::optional<double> peak_share(const CaseRecord& record, const DeviceRecord& device);

// For the case's flop_type, at the highest clock; 0 if unknown.
double flop_peak(const CaseRecord& record, const DeviceRecord& device);

std::optional<double> counter_of(const CaseRecord& record, std::string_view name);

// As measured around the case; 0 if unknown.
double clock_mhz(const CaseRecord& record);
bool clocks_differ(const CaseRecord& record, const CaseRecord& other);

// Of the peak for the case's flop_type, at the clock measured around the case.
std::optional<double> flop_peak_share(const CaseRecord& record, const DeviceRecord& device);

// How many times that peak the card can reach by means that the record cannot show: 1 or 2.
double flop_headroom(const CaseRecord& record, const DeviceRecord& device);

// Whether calls in a loop take enough longer than the device's time for that to mislead.
bool host_sets_pace(double median_ns, double call_ns);

}  // namespace gpuhost::analysis
