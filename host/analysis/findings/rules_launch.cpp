#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/rules.hpp"
#include "core/units.hpp"

namespace gpuhost::analysis {

std::optional<Ungated> why_ungated(const CaseRecord& record) {
  constexpr std::int64_t most_queued = 1000;  // the driver's queue holds about 1,024 operations
  constexpr double gate_patience_ns = 100e6;
  if (!record.time || record.time->gated) return {};
  if (is_sustained(record)) return Ungated::starved;
  if (!record.activity)
    return record.timer == Timer::wall ? std::nullopt : std::optional(Ungated::waits);
  if (record.activity->operations > most_queued) return Ungated::queue_full;
  return record.time->enqueue_ns > record.activity->span_ns + gate_patience_ns ? Ungated::slow_host
                                                                               : Ungated::waits;
}

namespace rules {

// Each kernel's first use costs about 60 µs, which is not worth a finding. Loading a module or a
// library costs more. On the CPU, cold caches and page faults slow any first call, so the bar is
// higher.
Raised first_launch_slow(const Evidence& seen) {
  const double least_ratio = seen.on_gpu() ? 2 : 10, least_excess_ns = seen.on_gpu() ? 200e3 : 1e6;
  const double first = seen.time.first_wall_ns, later = seen.time.wall_ns;
  if (later <= 0 || first < least_ratio * later || first - later < least_excess_ns) return {};
  return Advice{
      fmt::format("the first launch took {} with its wait, and later ones {}", show_duration(first),
                  show_duration(later)),
      "It pays for loading code and for one-time set-up, and is not among the samples. Warm up "
      "before you time it elsewhere, or before a request must be quick."};
}

// Raised where a timer with no sync would be wrong by an order of magnitude.
Raised unsynchronized_timer(const Evidence& seen) {
  constexpr double least_ratio = 10;
  const double enqueue = seen.time.enqueue_ns;
  if (!seen.on_gpu() || enqueue <= 0 || seen.time.median_ns < least_ratio * enqueue) return {};
  return Advice{fmt::format("a host timer with no sync would have read {} instead of {}",
                            show_duration(enqueue), show_duration(seen.time.median_ns)),
                "A launch returns once the work is queued. Synchronize before you stop a host "
                "timer; the wait is the kernel's time, not the cost of synchronizing."};
}

Raised other_stream(const Evidence& seen) {
  if (!seen.record.activity || !seen.record.activity->other_stream) return {};
  return Advice{"some work ran on a stream other than the one given to launch",
                "The trace counts it, but events on the given stream can miss it. Launch on that "
                "stream, or make it wait for the other with an event."};
}

Raised launch_synchronizes(const Evidence& seen) {
  if (!seen.on_gpu() || why_ungated(seen.record) != Ungated::waits) return {};
  return Advice{fmt::format("launch waits for the device, so its work could not be queued ahead, "
                            "and the {} may include time on the host",
                            show_duration(seen.time.median_ns)),
                "Move synchronization, allocation, blocking copies and first uses of a kernel out "
                "of launch, into set-up."};
}

Raised launch_queue_full(const Evidence& seen) {
  if (!seen.record.activity || why_ungated(seen.record) != Ungated::queue_full) return {};
  return Advice{
      fmt::format("the launch queue is full: it holds about 1,000 operations and the launch "
                  "has {}, so the {} is at the host's pace",
                  seen.record.activity->operations, show_duration(seen.time.median_ns)),
      "Fuse the kernels, or record them as a graph in set-up and launch that."};
}

// Any call to the driver costs a few microseconds, so twice the median is not enough for a short
// kernel.
Raised host_bound(const Evidence& seen) {
  constexpr double least_ratio = 2, least_excess_ns = 10e3;
  if (seen.time.call_ns <= least_ratio * seen.time.median_ns + least_excess_ns) return {};
  return Advice{fmt::format("each call takes {} in a loop, of which the device needs {}",
                            show_duration(seen.time.call_ns), show_duration(seen.time.median_ns)),
                "A caller pays that on every launch. Move the host's work into set-up or onto the "
                "device, or replay the launch as a graph."};
}

// Kernels queued back to back lie about a microsecond apart, which no author can help. So the gaps
// must come to 2.5 µs, as well as to 30% of the launch.
Raised launch_gaps(const Evidence& seen) {
  constexpr double least_share = 0.3, least_idle_ns = 2500;
  if (!seen.record.activity || seen.record.activity->operations < 2) return {};
  const Activity& activity = *seen.record.activity;
  const double span = seen.time.traced_ns > 0 ? seen.time.median_ns : activity.span_ns;
  const double idle = span - activity.busy_ns;
  if (idle < least_idle_ns || idle < least_share * span) return {};
  return Advice{
      fmt::format("the device was idle for {} of {} ({:.0f}%), between {} operations",
                  show_duration(idle), show_duration(span), 100 * idle / span, activity.operations),
      "Fuse the kernels, give each more work, or replay them as a graph."};
}

// On a GPU, 1.5 µs over an empty kernel covers a few dependent trips to memory. On the CPU, the
// limit is twice an empty call.
Raised latency_bound(const Evidence& seen) {
  const double floor = seen.time.floor_ns, allowance = seen.on_gpu() ? 1500 : floor;
  if (floor <= 0 || seen.time.median_ns > floor + allowance) return {};
  return Advice{
      fmt::format("it takes {}, and an empty {} takes {}", show_duration(seen.time.median_ns),
                  seen.on_gpu() ? "kernel" : "call", show_duration(floor)),
      "This measures latency, not throughput. Use a larger size, or batch small problems."};
}

}  // namespace rules
}  // namespace gpuhost::analysis
