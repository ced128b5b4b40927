// Findings explain a time, or put it in doubt. They are drawn from the record alone, so they work
// for any plugin, and they never change a status. Each rule's thresholds stand beside it, in
// rules_*.cpp.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/record.hpp"

namespace gpuhost::analysis {

// What is remembered of a case, to see whether more work takes more time.
struct WorkDone {
  std::vector<Param> params;
  double bytes = 0;
  double flops = 0;
  double items = 0;
  double threads = 0;  // of the longest kernel; 0 if unknown
  double median_ns = 0;
};

// Give it each case of a run in turn: some findings compare a case with earlier ones.
class Diagnoser {
 public:
  // Those that put the time in doubt come first.
  std::vector<Finding> diagnose(const CaseRecord& record, const DeviceRecord& device);

 private:
  std::map<std::string, std::deque<WorkDone>> recent_;  // by bench, variant, device and method
};

// One line that holds for every finding of this code; the code itself, if it is unknown.
std::string finding_title(const std::string& code);

// Its place in order of importance; an unknown code comes last.
std::size_t finding_rank(const std::string& code);
std::vector<std::string> finding_codes();

// What a finding has to do with the case's time.
enum class Bearing {
  doubt,        // the time should not be read without it
  explanation,  // it says why the time is what it is
  lesson,       // it is about other timers
};

Bearing bearing_of(const Finding& finding, const CaseRecord& record);

enum class Ungated {
  waits,       // it waits for the device
  queue_full,  // it has more operations than the driver's queue holds
  slow_host,   // it takes longer to enqueue than the gate will wait
  starved,     // under a sustained load, launches end faster than the host can queue them
};

// Why a timed case's launch could not be queued ahead, behind the gate kernel that holds its
// stream; nothing if it could.
std::optional<Ungated> why_ungated(const CaseRecord& record);

}  // namespace gpuhost::analysis
