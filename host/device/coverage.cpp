#include "device/coverage.hpp"

#include <algorithm>

namespace gpuhost::device {
namespace {

// The longest gap, between one of the host's marks and the launch's work, that needs no
// explanation. On an H100 such a gap is up to 3 µs beside a kernel, 9 µs beside a copy, and 0.1 µs
// more for each node of a graph. The shortest launch from the device adds 10 µs, so it still shows.
double handover_ns(const TracedLaunch& launch) {
  const bool kernels_only = std::ranges::all_of(
      launch.operations, [](const Operation& one) { return one.kernel != nullptr; });
  return (kernels_only ? 8e3 : 20e3) + 200 * static_cast<double>(launch.operations.size());
}

// The same where the host's own pace has a part: with no gate, or in the wait for an idle device.
// With no gate, a gap must also be longer than the traced work.
constexpr double host_handover_ns = 50e3;

// Tracing adds a little work to each block. Small blocks hide that behind one another; in blocks of
// 512 threads or more it was 0.01 to 0.04 ns a warp, on an H100 and an H200. So it slows a kernel
// of millions of brief threads in wide blocks.
constexpr double least_warp_ns = 0.01, most_warp_ns = 0.05;

template <class Kernel>
double warps_in_wide_blocks(const Kernel& kernel) {
  constexpr std::int64_t wide = 256;
  const std::int64_t threads = kernel.block[0] * kernel.block[1] * kernel.block[2];
  const auto blocks = static_cast<double>(kernel.grid[0] * kernel.grid[1] * kernel.grid[2]);
  return threads < wide ? 0 : blocks * static_cast<double>(threads) / 32;
}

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

// On an H100 the trace adds 0.15 to 0.25 µs to each operation after the first, which is a tenth of
// a chain of small kernels. That matters once it could reach both 1 µs and 1% of the launch. Below
// that, events would be off by about as much.
bool is_slowed_by_trace(const TracedLaunch& launch) {
  constexpr double each_ns = 250, least_ns = 1000, least_share = 0.01;
  double warps = 0;
  for (const Operation& operation : launch.operations) warps += warps_in_wide_blocks(operation);
  const double chain_ns = each_ns * (static_cast<double>(launch.operations.size()) - 1);
  return chain_ns + least_warp_ns * warps >= least_ns &&
         chain_ns + most_warp_ns * warps >= least_share * launch.busy_ns() &&
         launch.stayed_in_stream() && launch.overhang_ns() == 0;
}

// Takes off more than the tracer has been seen to add, and 10% for noise.
double least_untraced_ns(double traced_ns, const Activity& activity) {
  constexpr double most_each_ns = 400, noise = 0.1;
  double added_ns = most_each_ns * static_cast<double>(activity.operations);
  for (const KernelRecord& kernel : activity.kernels)
    added_ns += most_warp_ns * warps_in_wide_blocks(kernel) * static_cast<double>(kernel.count);
  return (1 - noise) * traced_ns - added_ns;
}

}  // namespace gpuhost::device
