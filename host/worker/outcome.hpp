// Where the stages' values become the Outcome of a case.
#pragma once

#include "worker/audits/problem_test.hpp"
#include "worker/measure/sampling.hpp"

namespace gpuhost::worker {

// What the stages of a case have returned.
struct StageResults {
  std::optional<Measurement> measurement;
  ProblemTest problem;
  std::vector<Metric> counters;
};

struct CaseFault {
  Status status;
  std::string message;  // which says where
  std::optional<Cause> cause;
};

// With a `fault`, the stages' results are left out.
Outcome build_outcome(const Launcher& launcher, const StageResults& stages,
                      const std::optional<CaseFault>& fault);

}  // namespace gpuhost::worker
