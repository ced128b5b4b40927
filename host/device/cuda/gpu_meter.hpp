#pragma once

#include <future>
#include <map>
#include <utility>

#include "device/cuda/counters.hpp"
#include "device/cuda/gpu_stopwatch.hpp"
#include "device/cuda/monitor.hpp"

namespace gpuhost::device {

// A GPU's timers and counters, its clock, and what NVML says of it.
class GpuMeter : public Meter {
 public:
  // `monitor` gives Unavailable if there is no NVML.
  GpuMeter(const Context& context, const DeviceRecord& gpu, Memory& memory, const L2Cache& l2,
           Turnovers& turnovers, std::future<std::unique_ptr<Monitor>> monitor);

  std::unique_ptr<Stopwatch> stopwatch(Timer timer, Cache cache) override;
  std::unique_ptr<CallTimer> call_timer() override;
  std::unique_ptr<LoadInstrument> sustained_load(double call_ns, int batch, LoadPlan plan) override;
  std::unique_ptr<CounterInstrument> counters(const std::vector<std::string>& named) override;
  std::unique_ptr<Instrument> profiler_range() override;
  void note_callers() override;
  void warm_up() override;
  double clock_mhz() override;
  std::optional<Conditions> conditions() override;
  std::int64_t allocated_bytes() override;
  void stop_tracing() override;
  void leave_tracing_to_others() override;
  std::vector<std::string> take_warnings() override { return std::exchange(warnings_, {}); }

 private:
  Trace* trace();
  const Monitor* monitor();
  double measure_mhz();
  void warn_of_no_trace(const std::string& reason);
  std::unique_ptr<Stopwatch> make_stopwatch(Timer timer, const TimerFloor& floor);
  TimerFloor time_empty_kernel(Timer timer, Cache cache);

  const Context& context_;
  Memory& memory_;
  const L2Cache& l2_;
  Turnovers& turnovers_;
  std::future<std::unique_ptr<Monitor>> starting_monitor_;
  std::unique_ptr<Monitor> monitor_;
  std::unique_ptr<Trace> trace_;
  std::vector<std::string> warnings_;
  Counters counters_{context_, warnings_};
  bool tried_trace_ = false, warmed_up_ = false;
  std::map<std::pair<Timer, Cache>, TimerFloor> floors_;
  std::optional<EventOverheads> event_overheads_;
  std::optional<double> tracer_ns_;  // that CUPTI has added to the enqueueing of a kernel
  double settled_mhz_, last_mhz_ = 0;
};

}  // namespace gpuhost::device
