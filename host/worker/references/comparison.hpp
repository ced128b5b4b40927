// Holds a result against its reference, in the memory where they are.
#pragma once

#include <optional>
#include <string>

#include "worker/references/reference_cache.hpp"

namespace gpuhost::worker {

struct ComparisonRequest {
  const Buffer& result;
  Reference& truth;
  Reference* yardstick;
  const gpuhost_comparison& tolerance;  // of which the buffers are not used
  Arithmetic arithmetic;
  bool verdict_only = false;
};

struct Verdict {
  std::optional<std::string> mismatch;  // a reason for GPUHOST_WRONG
  double tolerance_used = 0;
};

// Throws CaseFailure if the references could prove nothing.
Verdict compare_with_reference(const ComparisonRequest& request);

}  // namespace gpuhost::worker
