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
    // With no counter, or one that has stuck, steps are made by the clock, so that windows still
    // end.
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

// Calls are queued in rounds of about 10 ms, two ahead of the device, with an event after each. If
// the device has caught up in over half of the rounds, the host set the pace, and the load is
// starved.
class GpuLoad : public LoadInstrument {
 public:
  GpuLoad(const Context& context, const Monitor* monitor, double call_ns, int batch, LoadPlan plan,
          std::vector<std::string>& warnings)
      : context_(context),
        monitor_(monitor),
        warnings_(warnings),
        calls_a_round_(static_cast<int>(std::clamp(round_ns / call_ns, 1.0, most_calls))),
        batch_(batch),
        awaits_power_cap_(plan.needs_power_cap),
        windows_(plan) {
    for (auto& event : events_) event = context.make_event();
  }

  void begin() override { watcher_.emplace(monitor_); }

  bool wants_another() override {
    if (++calls_ % calls_a_round_ != 0) return true;
    end_round(rounds_++);
    if (awaits_power_cap_) awaits_power_cap_ = !is_at_power_cap();
    return !windows_.is_done() && !(awaits_power_cap_ && windows_.has_risen());
  }

  void end() override {
    load_ = {windows_.measured(), windows_.has_settled(), starved_ > rounds_ / 2,
             awaits_power_cap_};
    if (monitor_ != nullptr) {
      monitor_->read(load_.conditions);
    } else {
      load_.conditions.throttles_unknown = load_.conditions.other_processes_unknown = true;
    }
    context_.wait();
    watcher_.reset();
    if (std::isnan(load_.windows.back().watts) && !load_.is_below_cap)
      warnings_.emplace_back("NVML does not count this GPU's energy, so only the time is given");
  }

  SustainedLoad result() const override { return load_; }

 private:
  static constexpr double round_ns = 10e6, most_calls = 200;

  bool is_at_power_cap() const { return monitor_ != nullptr && monitor_->is_at_power_cap(); }

  CUevent end_of(std::int64_t round) const { return events_[round % events_.size()].get(); }

  void end_round(std::int64_t round) {
    const Driver& cu = context_.cu;
    require(cu.cuEventRecord(end_of(round), context_.stream));
    if (round < 3) return;
    if (cu.cuEventQuery(end_of(round - 1)) == CUDA_SUCCESS) ++starved_;
    require(cu.cuEventSynchronize(end_of(round - 2)));
    float milliseconds = 0;
    require(cu.cuEventElapsedTime(&milliseconds, end_of(round - 3), end_of(round - 2)));
    windows_.add_launches(calls_a_round_ * batch_, milliseconds * 1e6);
    for (const EnergyStep& step : watcher_->take()) windows_.add_step(step);
  }

  const Context& context_;
  const Monitor* monitor_;
  std::vector<std::string>& warnings_;
  std::int64_t calls_a_round_, batch_, calls_ = 0, rounds_ = 0, starved_ = 0;
  std::array<std::shared_ptr<CUevent_st>, 4> events_;
  bool awaits_power_cap_;
  LoadWindows windows_;
  std::optional<StepWatcher> watcher_;
  SustainedLoad load_;
};

}  // namespace

std::unique_ptr<LoadInstrument> make_sustained_load(const Context& context, const Monitor* monitor,
                                                    double call_ns, int batch, LoadPlan plan,
                                                    std::vector<std::string>& warnings) {
  return std::make_unique<GpuLoad>(context, monitor, call_ns, batch, plan, warnings);
}

}  // namespace gpuhost::device
