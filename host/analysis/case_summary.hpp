// A case's repeats, folded into one status and one time. Reports, comparisons and the search for
// outliers all start from this, so they agree.
#pragma once

#include <string>
#include <vector>

#include "results/record.hpp"

namespace gpuhost::analysis {

inline bool was_ok(const CaseRecord* record) { return record->status == Status::ok; }

inline bool has_time(const CaseRecord& record) {
  return record.status == Status::ok && record.time && record.time->median_ns > 0;
}

using Records = std::vector<const CaseRecord*>;

// One case on one device. It points into the Results that it was made from.
struct CaseSummary {
  Records repeats;  // in the file's order
  // Stands for them all: one that failed, if any did, or else the one of median time.
  const CaseRecord* record = nullptr;
  std::string device;                       // its device_identity()
  bool as_expected = true;                  // in every repeat
  std::vector<double> medians_ns;           // of the timed repeats; none if any repeat failed
  double median_ns = 0;                     // of those
  std::vector<double> calls_ns;             // of those that have one
  double call_ns = 0;                       // their median
  std::optional<std::uint64_t> peak_bytes;  // the greatest

  bool is_ok() const { return was_ok(record); }
  bool is_timed() const { return !medians_ns.empty(); }
};

// `records` have one id. Gives a summary for each device that ran it, in the file's order. A run
// that was resumed on another card of the same model counts as staying on the first.
std::vector<CaseSummary> summarize_case(const Results& results, const Records& records);

}  // namespace gpuhost::analysis
