// How devices of one model differ, and which of them stand out.
//
// A case stands out on a device if its time is further from the median of all devices than each of:
// - 3%, and 300 ns;
// - what chance allows: the median absolute deviation between the devices (or that of the typical
//   case, if larger), widened for few devices, and multiplied to allow for the number of devices
//   and cases. The aim is a false alarm in under 1% of reports.
//
// A device is an outlier, slow or fast, if:
// - the median of its ratios over all cases stands out among the devices' in the same way;
// - three of its cases stand out, or one does by more than 10%; or
// - it unexpectedly fails a case that most of its peers pass.
//
// These rules have been tested only on simulated devices.
#pragma once

#include <string>
#include <vector>

#include "results/record.hpp"

namespace gpuhost::analysis {

// One case across the devices that timed it, each by the median of its repeats.
struct Spread {
  std::string id;
  std::size_t devices = 0;
  double fastest_ns = 0;
  double median_ns = 0;
  double slowest_ns = 0;
};

// A ratio is the device's time over the median of its model's.
struct Outlier {
  std::string host;
  DeviceRecord device;
  std::size_t cases = 0;      // that it could be judged on
  std::size_t cases_off = 0;  // those that stand out by themselves
  double ratio = 1;           // the median over `cases`
  std::string worst_id;       // empty if only its failures stand out
  double worst_ratio = 1;
  std::vector<std::string> failed_ids;  // not as expected here, and ok on most of its peers
  std::vector<std::string> evidence;    // how its conditions differ from its peers'
};

// Two or more devices of one model that ran the same cases.
struct Fleet {
  std::string model;
  std::size_t devices = 0;
  std::vector<Spread> spreads;    // the widest first
  std::vector<Outlier> outliers;  // the worst first; it takes three devices to have one
};

std::vector<Fleet> compare_devices(const Results& results);

}  // namespace gpuhost::analysis
