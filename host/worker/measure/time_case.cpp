#include "worker/measure/time_case.hpp"

#include <algorithm>
#include <numeric>

#include "device/coverage.hpp"
#include "worker/measure/call_time.hpp"
#include "worker/measure/reuse_check.hpp"
#include "worker/measure/sustained_load.hpp"

namespace gpuhost::worker {
namespace {

void require_timeable(const PluginCase& plugin) {
  const protocol::Request& request = plugin.plan.request;
  if (request.sampling.load == Load::sustained && !plugin.is_repeatable()) {
    throw device::CaseFailure(
        Status::skipped,
        "a sustained load cannot restore in-outs, or call reset, between its launches");
  }
  if (request.timer == Timer::graph && plugin.draws_its_own()) {
    throw device::CaseFailure(Status::skipped,
                              "no graph can safely capture a launch that allocates its own arrays");
  }
}

// Whether slow launches add over 25% to the mean of all. Only the excess over the median counts,
// since the `later` launches have a warmer cache, and their gain must not hide it. The slowest is
// left out, since one interruption can outweigh all the others.
bool has_slow_launches(const Timing& sampled, const Timing& later) {
  constexpr double share = 0.25;
  std::vector<double> excess;
  for (const Timing* timing : {&sampled, &later}) {
    for (const double ns : timing->samples_ns)
      excess.push_back(std::max(0.0, ns - sampled.median_ns));
  }
  const double sum = std::accumulate(excess.begin(), excess.end(), -std::ranges::max(excess));
  return sum >
         (share * sampled.median_ns + sampled.tick_ns) * static_cast<double>(excess.size() - 1);
}

// Races are rare, so a case makes min_launches. Once its median is settled, the rest need not find
// the cache prepared, which is most of their cost. They are checked like any other, and are no
// samples. If some are slow all the same, the samples may have missed them, and are taken again.
Measurement sample_burst(Launcher& launcher, Sampler& sampler, const Sampling& limits) {
  PrecisionRule until_settled(limits, launcher.plugin.plan.request.timer != Timer::graph);
  Measurement burst = sampler.sample(until_settled, true);
  const std::int64_t left = limits.min_launches - std::ssize(burst.time.samples_ns);
  if (burst.time.stop != Stop::precision || left <= 0) return burst;

  CountRule rest(left, limits.budget_ns - burst.elapsed_ns);
  launcher.prepare_cache(false);
  const Timing later = sampler.sample(rest, false).time;
  launcher.prepare_cache(true);
  if (later.stop == Stop::budget) burst.time.stop = Stop::budget;
  if (later.gated == burst.time.gated && !has_slow_launches(burst.time, later)) return burst;
  PrecisionRule in_full(limits);
  return sampler.sample(in_full, true);
}

// Samples by events, with tracing off, a launch that tracing would slow (device/coverage.cpp).
// Events see only the plugin's stream, so up to three launches before and after the samples are
// traced, each group within a twentieth of the budget. Returns nothing, and leaves the case to the
// trace, if those leave the stream's order, or if a sample is quicker than the tracer's absence
// explains: it may have missed some work.
std::optional<Measurement> sample_untraced(Launcher& launcher, Sampler& sampler,
                                           device::Stopwatch& stopwatch, const Sampling& limits) {
  CountRule a_few(3, limits.budget_ns / 20);
  if (!stopwatch.needs_untraced_samples()) return std::nullopt;
  const Measurement traced = sampler.sample(a_few, false);
  if (!stopwatch.needs_untraced_samples() || !traced.activity) return std::nullopt;

  stopwatch.set_traced(false);
  Measurement burst = sample_burst(launcher, sampler, limits);
  stopwatch.set_traced(true);

  const Measurement after = sampler.sample(a_few, false);
  const double least_ns = device::least_untraced_ns(
      std::min(std::ranges::min(traced.time.samples_ns), std::ranges::min(after.time.samples_ns)),
      *traced.activity);
  if (!stopwatch.needs_untraced_samples() || std::ranges::min(burst.time.samples_ns) < least_ns)
    return std::nullopt;
  burst.time.traced_ns = std::min(traced.time.median_ns, after.time.median_ns);
  return burst;
}

// A launch that is slower on inputs that it has not seen would gain from a loop on the same ones,
// so its time per call is taken from its samples.
void add_call_cost(Measurement& measurement, const CallCost& cost) {
  Timing& time = measurement.time;
  measurement.peak_bytes = cost.peak_bytes;
  time.call_ns = cost.call_ns;
  time.call_launches = cost.launches;
  time.call_checked = cost.checked;
  if (!measurement.on_unseen_draws) return;
  time.call_ns = std::max(time.median_ns, time.enqueue_ns);
  time.call_launches = std::ssize(time.samples_ns);
  time.call_checked = Checked::every_launch;
}

// A search's trial: one untimed launch, a few samples, and no watch on the clock.
Measurement screen(Launcher& launcher, Sampler& sampler) {
  const protocol::Request& request = launcher.plugin.plan.request;
  sampler.rehearse(false);
  ScreeningRule rule(request.sampling, request.pace_ns);
  Measurement measurement = sampler.sample(rule, false);
  if (launcher.plugin.plan.is_loaded_briefly) {
    const device::SustainedLoad load = sustain_load(
        launcher, measurement.time, {.is_brief = true, .needs_power_cap = request.needs_power_cap});
    measurement = under_load(std::move(measurement), load);
  }
  launcher.conclude();
  // One launch shows nothing of what the host takes for an ordinary one.
  Timing& time = measurement.time;
  time.wall_ns = time.first_enqueue_ns = time.first_wall_ns = 0;
  return measurement;
}

}  // namespace

// A sustained load is timed by events, since tracing would slow the host's pace.
std::unique_ptr<device::Stopwatch> stopwatch_for(device::Device& device, const CasePlan& plan) {
  if (plan.launches == CasePlan::Launches::untimed) return nullptr;
  const protocol::Request& request = plan.request;
  const bool sustained = request.sampling.load == Load::sustained;
  if (sustained && device.record().kind == DeviceKind::cpu) {
    throw device::CaseFailure(Status::skipped,
                              "a sustained load is for GPUs, and this variant runs on the CPU");
  }
  return device.meter().stopwatch(
      sustained && request.timer == Timer::trace ? Timer::events : request.timer, request.cache);
}

Measurement time_case(Launcher& launcher, device::Stopwatch& stopwatch) {
  const CasePlan& plan = launcher.plugin.plan;
  require_timeable(launcher.plugin);
  Sampler sampler(launcher, stopwatch);
  if (plan.launches == CasePlan::Launches::screened) return screen(launcher, sampler);

  // A sustained load's budget is for its windows. The samples before it are only there to be
  // checked.
  Sampling limits = plan.request.sampling;
  const bool sustained = limits.load == Load::sustained;
  if (sustained) limits.budget_ns = std::min(limits.budget_ns, Sampling{}.budget_ns);

  sampler.rehearse(true);
  std::optional<Measurement> untraced = sample_untraced(launcher, sampler, stopwatch, limits);
  Measurement burst = untraced ? *std::move(untraced) : sample_burst(launcher, sampler, limits);
  std::optional<device::SustainedLoad> load;
  if (sustained) load = sustain_load(launcher, burst.time, {plan.request.sampling.budget_ns});
  launcher.conclude();
  burst = check_reuse(launcher, sampler, limits, std::move(burst));
  if (const auto calls = measure_calls(launcher, burst, stopwatch.stays_in_stream()))
    add_call_cost(burst, *calls);
  return load ? under_load(std::move(burst), *load) : burst;
}

std::vector<Metric> read_counters(Launcher& launcher) {
  PluginCase& plugin = launcher.plugin;
  plugin.progress.enter(protocol::Phase::counters);
  const auto counters = plugin.device.meter().counters(plugin.plan.request.named_counters);
  if (!counters) return {};
  launcher.drop_graph();
  launcher.draws.choose(NextDraw::other);
  while (counters->begin_pass()) launcher.launch(*counters);
  return counters->values();
}

}  // namespace gpuhost::worker
