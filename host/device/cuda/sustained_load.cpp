#include "device/cuda/sustained_load.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <thread>
#include <utility>

namespace gpuhost::device {
namespace {

// Watches the energy counter from a thread of its own, since one reading takes milliseconds.
class StepWatcher {
 public:
  explicit StepWatcher(const Monitor* monitor)
      : monitor_(monitor), thread_([this](const std::stop_token& stop) { watch(stop); }) {}

  std::vector<EnergyStep> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(steps_, {});
  }

 private:
  double joules() const { return monitor_ != nullptr ? monitor_->joules() : NAN; }

  void watch(const std::stop_token& stop) {
    constexpr double tick_ns = 100e6, stuck_ns = 2e9;
    double last = joules(), last_ns = now_ns();
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      const double reading = joules(), at_ns = now_ns();
      const bool stepped = reading > last;
      if (!stepped && at_ns - last_ns < (std::isnan(reading) ? tick_ns : stuck_ns)) continue;
      last = reading;
      last_ns = at_ns;
      const double mhz = monitor_ != nullptr ? monitor_->sm_mhz() : 0;
      const std::lock_guard lock(mutex_);
      steps_.push_back({at_ns, stepped ? reading : NAN, mhz});
    }
  }

  const Monitor* monitor_;
  std::mutex mutex_;
  std::vector<EnergyStep> steps_;
  std::jthread thread_;  // last, so that it ends first
};

}  // namespace

// Batches are queued two ahead of the device, with an event after each.
SustainedLoad run_sustained_load(const Context& context, const Monitor* monitor,
                                 const Replay& replay, double launch_ns, double budget_ns) {
  constexpr double batch_ns = 10e6, most_calls = 200;
  const Driver& cu = context.cu;
  const auto calls =
      static_cast<int>(std::clamp(batch_ns / (launch_ns * replay.launches), 1.0, most_calls));
  std::array<std::shared_ptr<CUevent_st>, 4> events;
  for (auto& event : events) event = context.make_event();
  const auto end_of = [&](std::int64_t batch) { return events[batch % events.size()].get(); };

  LoadWindows windows(budget_ns);
  StepWatcher watcher(monitor);
  std::int64_t batch = 0, starved = 0;
  for (; !windows.is_done(); ++batch) {
    for (int call = 0; call < calls; ++call) replay.enqueue();
    require(cu.cuEventRecord(end_of(batch), context.stream));
    if (batch < 3) continue;
    if (cu.cuEventQuery(end_of(batch - 1)) == CUDA_SUCCESS) ++starved;
    require(cu.cuEventSynchronize(end_of(batch - 2)));
    float milliseconds = 0;
    require(cu.cuEventElapsedTime(&milliseconds, end_of(batch - 3), end_of(batch - 2)));
    windows.add_launches(std::int64_t{calls} * replay.launches, milliseconds * 1e6);
    for (const EnergyStep& step : watcher.take()) windows.add_step(step);
  }

  SustainedLoad load{windows.measured(), windows.has_settled(), starved > batch / 2};
  if (monitor != nullptr) monitor->read(load.conditions);
  context.wait();
  return load;
}

}  // namespace gpuhost::device
