#include "worker/measure/sampling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "core/statistics.hpp"
#include "worker/measure/clock_watch.hpp"

namespace gpuhost::worker {

void set_samples(Timing& timing, std::vector<double> samples) {
  timing.samples_ns = std::move(samples);
  const MedianInterval interval = median_interval(timing.samples_ns);
  timing.median_ns = interval.median;
  timing.ci95_ns = {interval.low, interval.high};
}

// The first launch loads its module, which would deadlock behind a gate.
void Sampler::rehearse(bool twice) {
  launcher_.launch(*stopwatch_.rehearsal());
  if (twice) {
    meter_.warm_up();
    launcher_.launch(*stopwatch_.rehearsal());
  }
  const bool in_graph = launcher_.plugin.plan.request.timer == Timer::graph;
  if (in_graph && !launcher_.plugin.is_repeatable()) {
    throw device::CaseFailure(
        Status::skipped,
        "the graph timer cannot restore in-outs, or call reset, between its launches");
  }
  require_one_stream();
  if (in_graph) capture_graph();
}

// Events see one stream, so the events and graph timers skip a case that has work outside its
// order.
void Sampler::require_one_stream() {
  const PluginCase& plugin = launcher_.plugin;
  const auto test = stopwatch_.stream_test(plugin.buffers.results(), plugin.collects());
  if (!test) return;
  launcher_.launch(*test);
  if (test->stayed_in_stream()) return;
  throw device::CaseFailure(Status::skipped,
                            fmt::format("its work runs on another stream, which the {} timer "
                                        "cannot see; the trace timer can",
                                        name_of(stopwatch_.read().timer)));
}

void Sampler::capture_graph() {
  const Timing rehearsed = stopwatch_.read().time;
  if (!rehearsed.gated) {
    throw device::CaseFailure(Status::skipped,
                              "its launch synchronizes, so no graph can capture it");
  }
  const int batch = device::graph_batch(rehearsed.wall_ns);
  launcher_.capture_graph(batch);
  stopwatch_.set_batch(batch);
}

Measurement Sampler::sample(StoppingRule& rule, bool watches_clock) {
  bool may_rest = true;
  while (true) {
    if (auto measurement = try_sampling(rule, watches_clock, may_rest)) return *measurement;
  }
}

// Nothing if sampling must start again: after a spoiled launch, or a rest.
//
// A GPU's clock is read every 4 ms, since a card can reach its power cap within a burst, and a
// burst's time must not depend on its budget. If the clock falls by over 3%, sampling stops, and
// the samples since the last good reading are dropped. If it moves before there are enough to keep,
// the card rests for 0.3 s and sampling starts again. The second time it goes on, and the record
// shows the drift.
std::optional<Measurement> Sampler::try_sampling(StoppingRule& rule, bool watches_clock,
                                                 bool& may_rest) {
  const double between_readings_ns = watches_clock ? 4e6 : INFINITY;
  Measurement so_far;
  const std::function<const Timing&()> summarize = [&]() -> const Timing& {
    so_far = read();
    return so_far.time;
  };
  stopwatch_.restart();
  meter_.warm_up();
  ClockWatch clock(watches_clock ? meter_.clock_mhz() : 0, rule.least_samples());
  std::optional<Stop> stop;
  std::optional<std::int64_t> before_fall;
  const double start = device::now_ns();
  double read_at = start;
  for (std::int64_t taken = 0; !stop && !before_fall;) {
    const Progress look = rule.next_look(taken);
    const std::int64_t series = sample_series(
        look.samples - taken, std::min(read_at + between_readings_ns, start + look.elapsed_ns));
    if (series == 0) return std::nullopt;
    taken += series;
    const auto read_clock = [&] {
      before_fall = clock.read(meter_.clock_mhz(), taken);
      read_at = device::now_ns();
    };
    // Before the rule is asked, which may take long enough for the clock to recover.
    const bool is_due = device::now_ns() - read_at >= between_readings_ns;
    if (is_due) read_clock();
    stop = rule.stop({taken, device::now_ns() - start}, summarize);
    if (stop && !is_due && watches_clock) read_clock();
    // Computing the references may have used up the card's brief allowance above its power cap,
    // which a rest restores.
    if (!clock.is_steady() && std::exchange(may_rest, false)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(300));
      return std::nullopt;
    }
  }
  Measurement measurement = read(before_fall);
  measurement.time.stop = before_fall ? Stop::clock_fell : *stop;
  measurement.elapsed_ns = device::now_ns() - start;
  if (watches_clock) measurement.conditions = meter_.conditions();
  if (measurement.conditions) {
    clock.describe(*measurement.conditions);
    int& others = measurement.conditions->other_processes;
    others = std::max(0, others - launcher_.plugin.plan.request.grading.companions);
  }
  return measurement;
}

// Samples for as long as the device turns one launch over to the next, up to `most` and until the
// clock reads `deadline_ns`. Returns how many it took, or 0 if they must not count.
std::int64_t Sampler::sample_series(std::int64_t most, double deadline_ns) {
  for (std::int64_t taken = 1;; ++taken) {
    const Launched launched =
        launcher_.launch(stopwatch_, taken < most && device::now_ns() < deadline_ns);
    if (launched != Launched::turned_over) return launched == Launched::checked ? taken : 0;
  }
}

// Of the first `kept` samples, or of all.
Measurement Sampler::read(std::optional<std::int64_t> kept) {
  Measurement measurement{stopwatch_.read()};
  std::vector<double> samples = std::move(measurement.time.samples_ns);
  if (kept) samples.resize(*kept);
  set_samples(measurement.time, std::move(samples));
  if (measurement.timer == Timer::graph) measurement.checked = Checked::replay_end;
  return measurement;
}

std::optional<Timing> Sampler::time_one() {
  launcher_.drop_graph();
  stopwatch_.set_batch({});
  stopwatch_.restart();
  return sample_series(1, 0) != 0 ? std::optional(read().time) : std::nullopt;
}

}  // namespace gpuhost::worker
