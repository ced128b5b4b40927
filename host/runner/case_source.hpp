// Where a run's cases come from.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runner/job.hpp"

namespace gpuhost::runner {

using CasesByBench = std::map<std::string, std::size_t>;

// No two of its members are called at the same time.
class CaseSource {
 public:
  virtual ~CaseSource() = default;

  // How many jobs are still to come. A search can only estimate that, but it knows if none is.
  virtual CasesByBench cases_left() const = 0;
  // Before any job is taken: what a resumed file already holds.
  virtual void resume(const std::vector<CaseRecord>& earlier) = 0;
  // The next job, if any is left. When GPUs run together, each asks for its own `device`.
  virtual std::optional<Job> next(const std::optional<std::string>& device) = 0;
  // What came of a job, before its device asks for the next.
  virtual void tell(const CaseRecord& record) = 0;
  // Once no job is left.
  virtual std::vector<BestRecord> winners() const { return {}; }
};

inline std::size_t total(const CasesByBench& cases) {
  std::size_t sum = 0;
  for (const auto& [bench, count] : cases) sum += count;
  return sum;
}

}  // namespace gpuhost::runner
