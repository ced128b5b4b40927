#include "device/coverage.hpp"

#include <algorithm>

namespace gpuhost::device {
namespace {

// The longest wait that is the stream's own, between the host's marks and the launch's work. On an
// H100 that is up to 3 µs beside a kernel, 9 beside a copy, and 0.1 more for each node of a graph.
// The least that the device can launch adds 10.
double handover_ns(const TracedLaunch& launch) {
  const bool kernels_only = std::ranges::all_of(
      launch.operations, [](const Operation& one) { return one.kernel != nullptr; });
  return (kernels_only ? 8e3 : 20e3) + 200 * static_cast<double>(launch.operations.size());
}

// The same where the host's own pace has a part.
constexpr double host_handover_ns = 50e3;

bool misses_work_in_stream(const SeenLaunch& launch) {
  const TracedLaunch& traced = launch.traced;
  if (launch.left_open && traced.is_lone_and_elsewhere()) return false;
  const double allowed = launch.gated && !launch.left_open
                             ? handover_ns(traced)
                             : std::max(host_handover_ns, traced.span_ns());
  return traced.operations.empty() || traced.unexplained_ns() > allowed;
}

}  // namespace

Timer covering_timer(const SeenLaunch& launch) {
  if (launch.outlasted_ns > launch.traced.overhang_ns() + host_handover_ns) return Timer::wall;
  return misses_work_in_stream(launch) ? Timer::stream : Timer::trace;
}

Timer covering_timer(const std::vector<SeenLaunch>& launches) {
  std::vector<Timer> needs;
  needs.reserve(launches.size());
  for (const SeenLaunch& launch : launches) needs.push_back(covering_timer(launch));
  std::ranges::sort(needs);
  return needs.empty() ? Timer::trace : needs[needs.size() / 2];
}

double sample_ns(const SeenLaunch& launch, Timer timer) {
  if (timer == Timer::wall) return launch.wall_ns;
  const bool missed =
      (launch.gated || launch.traced.operations.empty()) && misses_work_in_stream(launch);
  return timer == Timer::stream || missed ? launch.traced.stream_span_ns()
                                          : launch.traced.span_ns();
}

// On an H100 the trace adds 0.15 to 0.25 µs to each operation after the first. Under five of them,
// that is less than events are off by.
bool is_slowed_by_trace(const TracedLaunch& launch) {
  constexpr double each_ns = 250, least_ns = 1000, least_share = 0.01;
  const double added_ns = each_ns * (static_cast<double>(launch.operations.size()) - 1);
  return added_ns >= std::max(least_ns, least_share * launch.busy_ns()) &&
         launch.stayed_in_stream() && launch.overhang_ns() == 0;
}

double least_untraced_ns(double traced_ns, std::int64_t operations) {
  constexpr double most_each_ns = 400, noise = 0.1;
  return (1 - noise) * traced_ns - most_each_ns * static_cast<double>(operations);
}

}  // namespace gpuhost::device
