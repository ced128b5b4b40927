#include "worker/measure/sustained_load.hpp"

#include <cmath>
#include <utility>

#include "worker/measure/clock_watch.hpp"

namespace gpuhost::worker {

device::SustainedLoad sustain_load(Launcher& launcher, const Timing& burst, device::LoadPlan plan) {
  const auto load = launcher.plugin.device.meter().sustained_load(burst.median_ns * burst.batch,
                                                                  burst.batch, plan);
  // The first check may be unable to tell whether verify changed the results itself.
  if (launcher.launch(*load) == Launched::spoiled) launcher.launch_untimed();
  if (load->result().is_below_cap)
    throw device::CaseFailure(Status::skipped, "the card stays below its power cap");
  return load->result();
}

Measurement under_load(Measurement burst, const device::SustainedLoad& load) {
  std::vector<double> samples;
  double watts = 0, launches = 0;
  const auto windows = static_cast<double>(load.windows.size());
  ClockWatch clock(std::round(load.windows[0].sm_mhz), INT64_MAX);
  for (const device::LoadWindow& window : load.windows) {
    samples.push_back(std::round(window.launch_ns()));
    watts += window.watts / windows;
    launches += static_cast<double>(window.launches) / windows;
    clock.read(std::round(window.sm_mhz), 0);
  }
  Measurement measurement = std::move(burst);
  Timing& timing = measurement.time;
  set_samples(timing, std::move(samples));
  timing.batch = static_cast<int>(std::round(launches));
  timing.tick_ns = timing.floor_ns = 0;
  timing.gated = timing.gated && !load.starved;
  timing.stop = load.settled ? Stop::precision : Stop::budget;
  measurement.checked = Checked::load_end;
  measurement.conditions = load.conditions;
  clock.describe(*measurement.conditions);
  if (watts > 0) measurement.energy = Energy{watts * timing.median_ns / 1e9, watts};
  return measurement;
}

}  // namespace gpuhost::worker
