// What became of each configuration of a search.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/searches.hpp"
#include "report/model/section.hpp"

namespace gpuhost::report {

struct Tried {
  std::size_t trial = 0;               // from 1; 0 for a finalist whose trial is not in the results
  const CaseRecord* record = nullptr;  // the final that disqualified it, or else its trial

  // One that was skipped neither passed nor failed.
  bool passed() const { return analysis::has_fair_time(*record); }
  bool failed() const { return !passed() && record->status != Status::skipped; }
  bool wrong() const { return record->status == Status::wrong; }
  // Nothing, if it leaves that tunable unset.
  std::optional<std::string> setting(const std::string& tunable) const;
};

// In the order of their trials.
std::vector<Tried> configurations_of(const analysis::SearchSummary& search);

// The names that any of them sets, in the order met.
std::vector<std::string> tunables_of(const std::vector<Tried>& configurations);

// A row for each that failed, with its message a line to a remark. The wrong ones come first, since
// they show a fault in the kernel.
Table failures_table(const std::vector<Tried>& configurations);

struct FailedValue {
  std::string tunable;
  std::optional<std::string> value;
  std::size_t failures = 0;
};

// The values with which some configuration failed and none passed. One that was skipped for having
// the same code as another counts as passing if that one did.
std::vector<FailedValue> values_that_always_failed(const std::vector<Tried>& configurations);

}  // namespace gpuhost::report
