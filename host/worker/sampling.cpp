#include "worker/sampling.hpp"

#include "core/statistics.hpp"

namespace gpuhost::worker {
namespace {

device::HostTimes warm_launch(device::Stopwatch& stopwatch, const device::LaunchSteps& steps) {
  steps.prepare();
  const device::HostTimes times = stopwatch.warm_launch(steps.launch);
  steps.check();
  return times;
}

void summarize(device::Stopwatch& stopwatch, Outcome& outcome) {
  Timing& timing = *outcome.time;
  timing.samples_ns = stopwatch.samples();
  const MedianInterval interval = median_interval(timing.samples_ns);
  timing.median_ns = interval.median;
  timing.ci95_ns = {interval.low, interval.high};
  stopwatch.describe(outcome);
}

// False if the sample must not count.
bool sample(device::Stopwatch& stopwatch, const device::LaunchSteps& steps) {
  steps.prepare();
  const bool unspoiled = stopwatch.time(steps);
  return steps.check() && unspoiled;
}

}  // namespace

void Sampler::warm_up(Outcome& outcome) const {
  // The first launch loads its module, which would deadlock behind a gate.
  const device::HostTimes first = warm_launch(stopwatch, steps);
  device.warm_up();
  const device::HostTimes typical = warm_launch(stopwatch, steps);
  stopwatch.check_applicable(steps, typical);
  outcome.time = {.enqueue_ns = typical.enqueue_ns,
                  .wall_ns = typical.wall_ns,
                  .first_enqueue_ns = first.enqueue_ns,
                  .first_wall_ns = first.wall_ns};
}

void Sampler::take_samples(StoppingRule& rule, Outcome& outcome) const {
  const std::function<const Timing&()> summary = [&]() -> const Timing& {
    summarize(stopwatch, outcome);
    return *outcome.time;
  };
  std::optional<Stop> stop;
  while (!stop) {
    stopwatch.restart();
    const double start = device::now_ns();
    for (std::int64_t taken = 1; !stop && sample(stopwatch, steps); ++taken) {
      stop = rule.stop({taken, device::now_ns() - start}, summary);
    }
  }
  summarize(stopwatch, outcome);
  outcome.time->stop = *stop;
  outcome.conditions = device.conditions();
}

Timing Sampler::time_one() const {
  Outcome outcome{.time = Timing{}};
  stopwatch.unbatch();
  stopwatch.restart();
  sample(stopwatch, steps);
  summarize(stopwatch, outcome);
  return *outcome.time;
}

}  // namespace gpuhost::worker
