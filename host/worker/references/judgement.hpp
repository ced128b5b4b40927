// Holds a result against its reference, in the memory where they are. While something in it is not
// explained, the judgement stays open, and asks for more runs of the reference.
#pragma once

#include <gpuhost/sdk/mismatch.hpp>
#include <optional>
#include <string>

#include "worker/references/allowance.hpp"
#include "worker/references/jump_search.hpp"
#include "worker/references/reference_cache.hpp"

namespace gpuhost::worker {

struct ComparisonRequest {
  const Buffer& result;
  Reference& truth;
  const Reference* yardstick;
  gpuhost_comparison given;  // of which the buffers are not used
  Arithmetic arithmetic;
  bool may_be_nan = false;    // all over, since the inputs are not the problem's own
  bool verdict_only = false;  // the reason for a mismatch may be left vague
  bool may_run = true;
};

struct Verdict {
  std::optional<detail::Refusal> mismatch;
  double tolerance_used = 0;
};

// Throws CaseFailure if the references could prove nothing.
class Judgement {
 public:
  Judgement(const ComparisonRequest& request, CaseMemory& case_memory);

  bool is_of(const ComparisonRequest& request) const;
  const Reference& truth() const { return request_.truth; }

  // Nothing once there is a verdict.
  const std::optional<Probe>& wanted() const { return wanted_; }
  void take(const Run& run);
  const Verdict& verdict() const { return verdict_; }

 private:
  NoiseEstimate& noise() const { return *noise_; }
  bool is_stated() const;
  void require_sound_reference() const;
  device::Comparison comparison() const;
  void weigh();
  std::optional<Probe> next_probe(const device::Deviation& found, double used);

  ComparisonRequest request_;
  CaseMemory& case_memory_;
  NoiseBasis basis_;
  std::shared_ptr<NoiseEstimate> noise_;
  std::optional<JumpSearch> jumps_;
  std::optional<Probe> wanted_;
  Verdict verdict_;
};

}  // namespace gpuhost::worker
