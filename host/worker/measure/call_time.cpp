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

class CallRounds {
 public:
  CallRounds(Launcher& launcher, device::CallTimer& timer, const Measurement& sampled,
             bool stays_in_stream)
      : launcher_(launcher),
        timer_(timer),
        sampled_(sampled),
        in_stream_(stays_in_stream),
        gated_(stays_in_stream && sampled.time.gated) {
    bool can_restore = !launcher.plugin.resets();
    for (const Buffer& buffer : launcher.plugin.buffers.all()) {
      if (buffer.role != GPUHOST_IN_OUT) continue;
      restores_.push_back({.to = buffer.region(), .from = buffer.original.region.data});
      can_restore = can_restore && !buffer.memory->on_host();
    }
    may_repeat_ = can_restore;
  }

  // The first round is one call, whose memory is watched. That slows the host, so it stands alone
  // only for a launch too long to make again, and which the device's time decides. Noise only ever
  // adds time, so of the later rounds the quickest counts.
  CallCost measure(double budget_ns) {
    constexpr int most_rounds = 3;
    const double start = device::now_ns();
    const auto left_ns = [&] { return budget_ns - (device::now_ns() - start); };
    Pace pace = watch_one();
    const double one_ns = pace.host_ns + (gated_ ? pace.device_ns : 0);
    const double upkeep_ns = std::max(0.0, budget_ns - left_ns() - one_ns);
    if (one_ns < budget_ns / 2 || pace.host_ns > 1.2 * device_bound_ns(pace)) {
      pace = {};
      for (int round = 0; round < most_rounds && (round == 0 || left_ns() > one_ns + upkeep_ns);
           ++round) {
        const Pace next = time_round((left_ns() / (most_rounds - round) - upkeep_ns) / call_ns_);
        pace = {std::min(pace.host_ns, next.host_ns), std::min(pace.device_ns, next.device_ns)};
      }
    }
    cost_.call_ns = std::round(std::max(pace.host_ns, pace.device_ns));
    cost_.launches = launcher_.launches_in_a_row();
    return cost_;
  }

 private:
  // With no trace, as many as the host could have enqueued.
  std::int64_t operations() const {
    return sampled_.activity ? sampled_.activity->operations
                             : 1 + static_cast<std::int64_t>(sampled_.time.enqueue_ns / 2e3);
  }

  // With no gate, a launch's time has the host's gaps in it.
  double device_bound_ns(const Pace& pace) const {
    return sampled_.time.gated || !sampled_.activity ? pace.device_ns : sampled_.activity->busy_ns;
  }

  Pace watch_one() {
    const auto [report, reading] = run({.watches_memory = true}, 1);
    may_repeat_ = may_repeat_ && (in_stream_ || report.orders_itself != 0);
    const bool interpreted = launcher_.plugin.is_interpreted();
    if (report.peak_bytes >= 0 && (reading.peak_bytes || interpreted)) {
      const auto allocated = static_cast<std::int64_t>(reading.peak_bytes.value_or(0));
      cost_.peak_bytes =
          report.peak_bytes + std::max<std::int64_t>(0, allocated - report.pooled_bytes);
    }
    return pace_of(report, reading, 1);
  }

  // In-outs are restored between calls, since a launch may rely on what they hold.
  Pace time_round(double calls_wanted) {
    constexpr double most_queued = 400;  // of the driver's 1,000
    const std::int64_t queued = operations() + (restores_.empty() ? 0 : 2 + std::ssize(restores_));
    const double most = may_repeat_ ? most_queued / static_cast<double>(queued + 1) : 1;
    const int calls = static_cast<int>(std::max(1.0, std::min(calls_wanted, most)));
    const auto [report, reading] =
        restores_.empty() ? run({}, calls) : run({.steps = calls, .restores = restores_}, 1);
    return pace_of(report, reading, calls);
  }

  // A gate that gives up has held the host too, so that round is made again without it.
  std::pair<CallReport, device::CallRoundReading> run(device::CallRound round, int calls) try {
    const int all = calls * round.steps;
    if (all > 1) cost_.checked = Checked::round_end;
    round.patience_ns = gated_ ? 20e6 + 4 * all * sampled_.time.enqueue_ns : 0;
    timer_.plan(round);
    const CallReport report = launcher_.launch_in_a_row(timer_, calls, round.watches_memory);
    const device::CallRoundReading reading = timer_.read();
    if (!gated_ || reading.device_ns) return {report, reading};
    gated_ = false;
    return run(round, calls);
  } catch (const device::CaseFailure& failure) {
    if (failure.status() != Status::wrong || calls * round.steps == 1) throw;
    throw device::CaseFailure(
        Status::wrong, failure.what(),
        fmt::format("{}{}that was the last of {} calls with no wait between them", failure.extent(),
                    failure.extent().empty() ? "" : "; ", calls * round.steps));
  }

  Pace pace_of(const CallReport& report, const device::CallRoundReading& reading, int calls) {
    const double host_ns = report.host_ns / calls, wall_ns = host_ns + reading.tail_ns / calls;
    call_ns_ = std::max(wall_ns, 1.0);
    // At most a third of the host's time is the tracer's.
    const auto untraced = [&](double ns) {
      return std::max(ns - timer_.tracer_ns(operations()), ns * 2 / 3);
    };
    if (reading.device_ns) return {untraced(host_ns), *reading.device_ns / calls};
    const double device_ns = std::min(wall_ns, sampled_.time.median_ns);
    // A launch that waits for the device leaves it idle while the host works.
    if (!sampled_.time.gated) {
      const double busy_ns = sampled_.activity ? sampled_.activity->busy_ns : device_ns;
      return {untraced(wall_ns), std::min(busy_ns, wall_ns)};
    }
    return {untraced(host_ns), device_ns};
  }

  Launcher& launcher_;
  device::CallTimer& timer_;
  const Measurement& sampled_;
  bool in_stream_, gated_, may_repeat_ = false;
  std::vector<device::Write> restores_;
  double call_ns_ = 1;  // that each call added to the last round
  CallCost cost_;
};

}  // namespace

std::optional<CallCost> measure_calls(Launcher& launcher, const Measurement& sampled,
                                      bool stays_in_stream) {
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
