// The rules that raise findings. Each looks at one timed case, and says nothing unless it applies.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "analysis/findings/findings.hpp"

namespace gpuhost::analysis::rules {

struct Evidence {
  const CaseRecord& record;
  const Timing& time;
  const DeviceRecord& device;
  const std::deque<WorkDone>& earlier;  // of the same variant, measured the same way

  bool on_gpu() const { return device.kind == DeviceKind::cuda; }
};

struct Advice {
  std::string text;
  std::string remedy;
};
using Raised = std::optional<Advice>;

// rules_launch.cpp: how the work reached the device.
Raised first_launch_slow(const Evidence& seen);
Raised unsynchronized_timer(const Evidence& seen);
Raised other_stream(const Evidence& seen);
Raised launch_synchronizes(const Evidence& seen);
Raised launch_queue_full(const Evidence& seen);
Raised host_bound(const Evidence& seen);
Raised launch_gaps(const Evidence& seen);
Raised latency_bound(const Evidence& seen);

// rules_work.cpp: whether the time fits the declared work.
WorkDone work_done(const CaseRecord& record);
Raised answer_reused(const Evidence& seen);
Raised work_ignored(const Evidence& seen);
Raised over_peak(const Evidence& seen);
Raised fits_in_l2(const Evidence& seen);

// rules_problem.cpp: whether the case did the work that it seems to.
Raised trivial_answer(const Evidence& seen);
Raised weak_inputs(const Evidence& seen);
Raised untested_weights(const Evidence& seen);
Raised overflows(const Evidence& seen);
Raised fell_back(const Evidence& seen);
Raised other_layout(const Evidence& seen);

// rules_kernel.cpp: how the kernels use the card.
double threads_of(const KernelRecord& kernel);
Raised few_blocks(const Evidence& seen);
Raised partial_warp(const Evidence& seen);
Raised low_occupancy(const Evidence& seen);
Raised local_memory(const Evidence& seen);
Raised uncoalesced(const Evidence& seen);
Raised bank_conflicts(const Evidence& seen);

// rules_steadiness.cpp: whether the time would repeat.
Raised throttled(const Evidence& seen);
Raised clock_drift(const Evidence& seen);
Raised clock_fell(const Evidence& seen);
Raised unsettled(const Evidence& seen);
Raised shared_gpu(const Evidence& seen);
Raised two_peaks(const Evidence& seen);
Raised heavy_tail(const Evidence& seen);
Raised noisy(const Evidence& seen);

}  // namespace gpuhost::analysis::rules
