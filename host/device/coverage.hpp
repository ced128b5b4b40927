// Whether the trace covers a launch, and what stands in where it does not. CUPTI has no record of a
// graph's conditional nodes, of what the device itself launches, or of host callbacks. So each
// launch's trace is compared with the start and the end of its stream, and with the moment when the
// device fell idle:
//
// - If the stream was busy for longer than the trace can explain, the timer is `stream`: from the
//   stream's start to its end, which reads about 2 µs more than the trace would.
// - If the device stayed busy after the stream and all traced work, it is `wall`: the host's clock,
//   from the call to an idle device.
#pragma once

#include <vector>

#include "device/traced_launch.hpp"

namespace gpuhost::device {

// A launch, by the trace and by the host's clock.
struct SeenLaunch {
  TracedLaunch traced;
  bool gated = true;
  bool left_open = false;   // the gate, for a lone operation that it could not have held
  double wall_ns = 0;       // from the call until the device was idle
  double outlasted_ns = 0;  // from the stream's end until then
};

// The finest timer that holds all of the launch: trace, stream or wall.
Timer covering_timer(const SeenLaunch& launch);

// The finest that covers half of the launches, or more.
Timer covering_timer(const std::vector<SeenLaunch>& launches);

// The launch by `timer`; or by the stream, if the trace certainly missed work of this one.
double sample_ns(const SeenLaunch& launch, Timer timer);

// Whether tracing adds enough to the launch to matter, and events on its stream would cover it all.
bool is_slowed_by_trace(const TracedLaunch& launch);

// The least that such a launch can take untraced, if it took `traced_ns`.
double least_untraced_ns(double traced_ns, const Activity& activity);

}  // namespace gpuhost::device
