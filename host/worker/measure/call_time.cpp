// The time per call is what each call takes in a plain loop. Rounds of calls are queued behind the
// gate, with nothing traced and no flush between them. That gives the host's pace and then the
// device's, and the slower of the two counts. The last call of each round is checked. Some launches
// cannot simply follow one another:
//
// - In-outs are restored between calls, outside the time.
// - A backward pass needs a forward pass before each call, and a graded model its state put back.
//   Those are timed by the host's clock, and the samples' median stands for the device's pace.
// - A launch that has a reset, an in-out in host memory, or work outside its stream's order is
//   called once in each round.
// - A launch that waits for the device is timed with no gate, by the host's clock.
// - One that is far quicker when its inputs repeat is given the time of its first call.
#include "worker/measure/call_time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuhost::worker {
namespace {

// The time for one call, if the host alone set the pace, and if the device alone did.
struct Pace {
  double host_ns = INFINITY, device_ns = INFINITY;
};

// A round is calls that follow one another, and a check of the last.
class CallRounds {
 public:
  CallRounds(Launcher& launcher, device::CallTimer& timer, const Measurement& sampled,
             bool stays_in_stream)
      : launcher_(launcher),
        timer_(timer),
        sampled_(sampled),
        in_stream_(stays_in_stream),
        are_apart_(launcher.plugin.has_forward_pass() ||
                   (launcher.plugin.resets() && launcher.plugin.is_interpreted())),
        gated_(stays_in_stream && sampled.time.gated && !are_apart_),
        may_repeat_(!launcher.plugin.resets() || launcher.plugin.is_interpreted()) {
    for (const Buffer& buffer : launcher.plugin.buffers.all()) {
      if (buffer.role != GPUHOST_IN_OUT) continue;
      restores_.push_back({.to = buffer.region(), .from = buffer.original.region.data});
      may_repeat_ = may_repeat_ && !buffer.memory->on_host();
    }
  }

  // The first round is one call, whose memory is watched. That slows the host, so its time stands
  // only for a launch that is too long to make again, and to which the watch adds little. Up to
  // three rounds then share the rest of the budget. Noise only ever adds time, so the quickest
  // counts.
  CallCost measure(double budget_ns) {
    constexpr int most_rounds = 3;
    constexpr double watch_ns = 20e3;  // at most, for each operation
    double end_ns = device::now_ns() + budget_ns;
    const auto left_ns = [&] { return end_ns - device::now_ns(); };
    Pace first = watch_one();
    if (has_pool_grown_) {  // as after it was emptied for a reference; a caller pays that only once
      end_ns = device::now_ns() + budget_ns;
      first = watch_one();
    }
    Pace pace = first;
    launcher_.draws.choose(NextDraw::same);  // what that call showed may not hold for other inputs
    const double shortest_round_ns = budget_ns - left_ns();
    // The host sets the pace, and the watch may be over a tenth of its time.
    const bool watch_matters = pace.host_ns > 1.2 * pace.device_ns &&
                               pace.host_ns < 10 * watch_ns * static_cast<double>(operations());
    if (shortest_round_ns < budget_ns / 2 || watch_matters) {
      pace = {};
      for (int rounds_left = most_rounds; rounds_left > 0; --rounds_left) {
        const double affordable = 1 + (left_ns() / rounds_left - shortest_round_ns) / step_ns_;
        const Pace next = time_round(std::max(affordable, warming_calls(first)));
        pace = {std::min(pace.host_ns, next.host_ns), std::min(pace.device_ns, next.device_ns)};
        if (left_ns() < shortest_round_ns) break;
      }
    }
    if (gains_from_repeating(pace, first)) pace = first;
    cost_.call_ns = std::round(std::max(pace.host_ns, pace.device_ns));
    cost_.launches = launcher_.launches_in_a_row();
    return cost_;
  }

 private:
  struct Round {
    CallReport report;
    device::CallRoundReading reading;
    Pace pace;
  };

  // With no trace, as many as the host could have enqueued, at 2 µs each.
  std::int64_t operations() const {
    return sampled_.activity ? sampled_.activity->operations
                             : 1 + static_cast<std::int64_t>(sampled_.time.enqueue_ns / 2e3);
  }

  // An interpreter, and a thread that it hands work to, take some calls to reach their pace.
  double warming_calls(Pace first) const {
    constexpr double calls = 16, most_ns = 15e6;
    const bool matters = launcher_.plugin.is_interpreted() && first.host_ns > first.device_ns;
    return matters ? std::min(calls, most_ns / step_ns_) : 1;
  }

  // The calls share their inputs, so a launch that keeps its last answer does no work in later
  // rounds. The first round's call, and the samples, followed a launch on other inputs. The margins
  // leave room for what a loop rightly gains from warm caches, which is more on the host.
  bool gains_from_repeating(Pace loop, Pace first) const {
    const Timing& time = sampled_.time;
    return loop.device_ns < 0.6 * std::min(first.device_ns, time.median_ns) - 1e3 ||
           loop.host_ns < 0.25 * std::min(first.host_ns, time.enqueue_ns) - 25e3;
  }

  // One call, for its peak of memory: what an interpreter's pools handed out, and what CUPTI saw
  // allocated, less the pools' own growth.
  Pace watch_one() {
    const auto [report, reading, pace] = run({.watches_memory = true}, 1);
    // Work that is outside the stream's order could run into that of the next call.
    may_repeat_ = may_repeat_ && (in_stream_ || report.orders_itself != 0);
    has_pool_grown_ = report.pooled_bytes > 0;
    if (report.peak_bytes >= 0 && (reading.peak_bytes || launcher_.plugin.is_interpreted())) {
      const auto allocated = static_cast<std::int64_t>(reading.peak_bytes.value_or(0));
      cost_.peak_bytes =
          report.peak_bytes + std::max<std::int64_t>(0, allocated - report.pooled_bytes);
    }
    return pace;
  }

  // In-outs are restored between calls, since a launch may rely on what they hold.
  Pace time_round(double calls_wanted) {
    constexpr double most_queued = 400;  // operations; the driver's queue blocks at about 1,000
    const std::int64_t queued = operations() + (restores_.empty() ? 0 : 2 + std::ssize(restores_));
    const double most = may_repeat_ ? most_queued / static_cast<double>(queued + 1) : 1;
    const int calls = static_cast<int>(std::max(1.0, std::min(calls_wanted, most)));
    if (restores_.empty() && !are_apart_) return run({}, calls).pace;
    return run({.steps = calls, .restores = restores_}, 1).pace;
  }

  // A gate that gives up has held the host too, so that round is made again without it.
  Round run(device::CallRound plan, int calls_a_step) {
    const int calls = calls_a_step * plan.steps;
    if (calls > 1) cost_.checked = Checked::round_end;
    while (true) {
      plan.patience_ns = gated_ ? 20e6 + 4 * calls * sampled_.time.enqueue_ns : 0;
      timer_.plan(plan);
      Round round{launch(calls_a_step, calls, plan.watches_memory), timer_.read()};
      step_ns_ = std::max(round.reading.wall_ns / calls, 1.0);
      round.pace = pace_of(round.report.host_ns / calls_a_step, round.reading, calls);
      if (!gated_ || round.reading.device_ns) return round;
      gated_ = false;
    }
  }

  CallReport launch(int calls_a_step, int calls, bool watched) try {
    return launcher_.launch_in_a_row(timer_, calls_a_step, watched);
  } catch (const device::CaseFailure& failure) {
    if (failure.status() != Status::wrong || calls == 1) throw;
    throw device::CaseFailure(
        Status::wrong, failure.what(),
        fmt::format("{}{}that was the last of {} calls with no wait between them", failure.extent(),
                    failure.extent().empty() ? "" : "; ", calls));
  }

  Pace pace_of(double host_ns, const device::CallRoundReading& reading, int calls) const {
    // CUPTI slows every call to the driver once it has started, so that cost is taken off. It is
    // never more than a third of the host's time.
    const auto untraced = [&](double ns) {
      return std::max(ns - timer_.tracer_ns(operations()), ns * 2 / 3);
    };
    if (reading.device_ns) return {untraced(host_ns), *reading.device_ns / calls};
    const double until_idle_ns = host_ns + reading.tail_ns / (are_apart_ ? 1 : calls);
    if (sampled_.time.gated)
      return {untraced(host_ns), std::min(until_idle_ns, sampled_.time.median_ns)};
    // A launch that waits for the device takes the sum of the two.
    const double busy_ns = sampled_.activity ? sampled_.activity->busy_ns : until_idle_ns;
    return {untraced(until_idle_ns), std::min(until_idle_ns, busy_ns)};
  }

  Launcher& launcher_;
  device::CallTimer& timer_;
  const Measurement& sampled_;
  bool in_stream_;
  bool are_apart_;  // by a forward pass or a model's reset, after which the device is idle
  bool gated_, may_repeat_;
  bool has_pool_grown_ = false;
  std::vector<device::Write> restores_;
  double step_ns_ = 1;  // what each call of the last round added to the wait
  CallCost cost_;
};

}  // namespace

std::optional<CallCost> measure_calls(Launcher& launcher, const Measurement& sampled,
                                      bool stays_in_stream) {
  // The rounds are kept to a small part of what the case has taken so far, and far too short to
  // reach the power cap.
  constexpr double share_of_wait = 0.06, longest_ns = 15e6;
  PluginCase& plugin = launcher.plugin;
  const auto timer = plugin.device.meter().call_timer();
  if (!timer) return std::nullopt;
  const double budget_ns =
      std::min(share_of_wait * (device::now_ns() - plugin.began_ns), longest_ns);
  plugin.progress.restart_timeout();
  plugin.services.keep_metrics(false);
  launcher.prepare_cache(false);
  launcher.draws.choose(NextDraw::other);
  const CallCost cost = CallRounds(launcher, *timer, sampled, stays_in_stream).measure(budget_ns);
  launcher.conclude();
  launcher.prepare_cache(true);
  plugin.services.keep_metrics(true);
  return cost;
}

}  // namespace gpuhost::worker
