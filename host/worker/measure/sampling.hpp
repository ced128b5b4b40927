#pragma once

#include "device/device.hpp"
#include "worker/measure/stopping_rule.hpp"

namespace gpuhost::worker {

// Times checked launches of one case. Each member throws CaseFailure.
struct Sampler {
  // Makes the untimed launches that must come first, and starts outcome.time.
  void warm_up(Outcome& outcome) const;
  // Takes samples until `rule` says to stop, and puts them in outcome.time in place of any others.
  void take_samples(StoppingRule& rule, Outcome& outcome) const;
  // In place of both, for a search's trial: one untimed launch, and no watch on the clock.
  void screen(StoppingRule& rule, Outcome& outcome) const;
  // After take_samples: launches back to back, and checks the last launch.
  device::SustainedLoad sustain(const Sampling& limits, const Outcome& outcome) const;
  // One ordinary launch, apart from the samples.
  Timing time_one() const;

  device::Device& device;
  device::Stopwatch& stopwatch;
  const device::LaunchSteps& steps;
};

// Puts the load's figures in place of those of the samples.
void describe_load(const device::SustainedLoad& load, Outcome& outcome);

}  // namespace gpuhost::worker
