#include "worker/measure/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

#include "core/statistics.hpp"
#include "worker/measure/clock_watch.hpp"

namespace gpuhost::worker {
namespace {

device::HostTimes warm_launch(device::Stopwatch& stopwatch, const device::LaunchSteps& steps) {
  steps.prepare();
  const device::HostTimes times = stopwatch.warm_launch(steps.launch);
  steps.check();
  return times;
}

void set_samples(Timing& timing, std::vector<double> samples) {
  timing.samples_ns = std::move(samples);
  const MedianInterval interval = median_interval(timing.samples_ns);
  timing.median_ns = interval.median;
  timing.ci95_ns = {interval.low, interval.high};
}

// Of the first `kept` samples, or of all.
void summarize(device::Stopwatch& stopwatch, Outcome& outcome,
               std::optional<std::int64_t> kept = {}) {
  const std::vector<double>& samples = stopwatch.samples();
  set_samples(*outcome.time,
              {samples.begin(), samples.begin() + kept.value_or(std::ssize(samples))});
  stopwatch.describe(outcome);
}

// Samples for as long as the device turns one launch over to the next, up to `most` and until the
// clock reads `deadline_ns`. Returns how many it took, or 0 if they must not count.
std::int64_t sample_series(device::Stopwatch& stopwatch, const device::LaunchSteps& steps,
                           std::int64_t most, double deadline_ns) {
  steps.prepare();
  std::int64_t taken = 1;
  for (; taken < most && device::now_ns() < deadline_ns; ++taken) {
    const device::Sample end = stopwatch.time_in_series(steps);
    if (end != device::Sample::turned_over)
      return steps.check() && end == device::Sample::digested ? taken : 0;
    steps.turned_over();
  }
  const bool unspoiled = stopwatch.time(steps);
  return steps.check() && unspoiled ? taken : 0;
}

// False if the sample must not count.
bool sample(device::Stopwatch& stopwatch, const device::LaunchSteps& steps) {
  return sample_series(stopwatch, steps, 1, 0) != 0;
}

// False if sampling must start again.
bool try_samples(const Sampler& sampler, StoppingRule& rule, Outcome& outcome, bool& may_rest) {
  device::Device& device = sampler.device;
  device::Stopwatch& stopwatch = sampler.stopwatch;
  constexpr double between_readings_ns = 4e6;
  const std::function<const Timing&()> summary = [&]() -> const Timing& {
    summarize(stopwatch, outcome);
    return *outcome.time;
  };
  stopwatch.restart();
  device.warm_up();
  ClockWatch clock(device.clock_mhz(), rule.least_samples());
  std::optional<Stop> stop;
  std::optional<std::int64_t> before_fall;
  const double start = device::now_ns();
  double read_at = start;
  for (std::int64_t taken = 0; !stop && !before_fall;) {
    const Progress look = rule.next_look(taken);
    const std::int64_t series =
        sample_series(stopwatch, sampler.steps, look.samples - taken,
                      std::min(read_at + between_readings_ns, start + look.elapsed_ns));
    if (series == 0) return false;
    taken += series;
    const auto read_clock = [&] {
      before_fall = clock.read(device.clock_mhz(), taken);
      read_at = device::now_ns();
    };
    // Before the rule is asked, which may take long enough for the clock to recover.
    const bool is_due = device::now_ns() - read_at >= between_readings_ns;
    if (is_due) read_clock();
    stop = rule.stop({taken, device::now_ns() - start}, summary);
    if (stop && !is_due) read_clock();
    // The references may have used up what the card can draw above its cap, which a rest restores.
    if (!clock.is_steady() && std::exchange(may_rest, false)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(300));
      return false;
    }
  }
  summarize(stopwatch, outcome, before_fall);
  outcome.time->stop = before_fall ? Stop::clock_fell : *stop;
  outcome.conditions = device.conditions();
  if (outcome.conditions) clock.describe(*outcome.conditions);
  return true;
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
  bool may_rest = true;
  while (!try_samples(*this, rule, outcome, may_rest)) {
  }
}

void Sampler::screen(StoppingRule& rule, Outcome& outcome) const {
  stopwatch.check_applicable(steps, warm_launch(stopwatch, steps));
  outcome.time.emplace();
  const std::function<const Timing&()> summary = [&]() -> const Timing& {
    summarize(stopwatch, outcome);
    return *outcome.time;
  };
  device.warm_up();
  stopwatch.restart();
  const double start = device::now_ns();
  std::optional<Stop> stop;
  for (std::int64_t taken = 0; !stop;) {
    if (sample(stopwatch, steps)) {
      stop = rule.stop({++taken, device::now_ns() - start}, summary);
    } else {
      stopwatch.restart();
      taken = 0;
    }
  }
  summarize(stopwatch, outcome);
  outcome.time->stop = *stop;
}

device::SustainedLoad Sampler::sustain(const Sampling& limits, const Outcome& outcome) const {
  steps.prepare();
  device::SustainedLoad load =
      device.sustain(stopwatch.replay(steps), outcome.time->median_ns, limits.budget_ns);
  // The first check may be unable to tell whether verify changed the results itself.
  while (!steps.check()) {
    steps.prepare();
    stopwatch.warm_launch(steps.launch);
  }
  return load;
}

Timing Sampler::time_one() const {
  Outcome outcome{.time = Timing{}};
  stopwatch.unbatch();
  stopwatch.restart();
  sample(stopwatch, steps);
  summarize(stopwatch, outcome);
  return *outcome.time;
}

void describe_load(const device::SustainedLoad& load, Outcome& outcome) {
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
  Timing& timing = *outcome.time;
  set_samples(timing, std::move(samples));
  timing.batch = static_cast<int>(std::round(launches));
  timing.tick_ns = timing.floor_ns = 0;
  timing.gated = timing.gated && !load.starved;
  timing.stop = load.settled ? Stop::precision : Stop::budget;
  outcome.checked = Checked::load_end;
  outcome.conditions = load.conditions;
  clock.describe(*outcome.conditions);
  if (watts > 0) outcome.energy = Energy{watts * timing.median_ns / 1e9, watts};
}

}  // namespace gpuhost::worker
