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
  const double allowed =
      launch.gated ? handover_ns(traced) : std::max(host_handover_ns, traced.span_ns());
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

}  // namespace gpuhost::device
