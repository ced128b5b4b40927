// A launch that keeps its answer for every input that it has seen is right on each draw, and quick
// on the usual two. So after the samples, one launch is timed on something that it cannot have
// seen.
//
// With fresh inputs that is a new draw. If it is slower in each of several tries, the case is
// sampled again, with a new draw for every launch. It is not called wrong, since a branch predictor
// remembers inputs too. Under the graph timer or a sustained load it is, since their launches share
// a draw, and no honest time can be taken.
//
// With fixed inputs, or draws that all have one answer, it is the first launch after a new setup.
// If that takes twice as long as the samples in each of several tries, the record says so.
#include "worker/measure/reuse_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/units.hpp"
#include "worker/audits/stale_answers.hpp"

namespace gpuhost::worker {
namespace {

// Noise only ever adds time, so one quick launch clears a case, and it takes several to accuse it.
// Another process on the GPU can add a context switch, of 0.3 ms, to most launches.
int tries_for(const Measurement& sampled) {
  return sampled.conditions && sampled.conditions->other_processes > 0 ? 16 : 4;
}

class ReuseCheck {
 public:
  ReuseCheck(Launcher& launcher, Sampler& sampler, const Measurement& sampled)
      : launcher_(launcher),
        plugin_(launcher.plugin),
        sampler_(sampler),
        sampled_(sampled.time),
        timer_(sampled.timer),
        median_ns_(std::max(sampled.time.median_ns, sampled.time.traced_ns)),
        tries_(tries_for(sampled)) {}

  // Other samples, if those on the usual draws cannot stand.
  std::optional<Measurement> try_unseen_draws(const Sampling& limits) {
    // How much slower is too slow follows the noise of one launch: least behind a gate, more on the
    // CPU, and most where the host's gaps are in a GPU's time.
    const double ratio = !sampled_.gated ? 2 : on_cpu() ? 1.5 : 1.2;
    const bool batched = timer_ == Timer::graph || limits.load == Load::sustained;
    double seen = batched ? repeated_launch_ns() : median_ns_;
    double unseen = INFINITY;
    for (int attempt = 0; attempt < tries_; ++attempt) {
      launcher_.make_ahead(launcher_.draws.next_unseen(NextDraw::unseen));
      if (attempt > 0 || plugin_.draws_its_own())
        seen = batched ? repeated_launch_ns() : std::max(median_ns_, usual_launch_ns());
      launcher_.draws.choose(NextDraw::unseen);
      const Timing launch = next_launch();
      if (!is_slower(launch.median_ns, seen, ratio) && !worked_on_host(launch)) return {};
      unseen = std::min(unseen, launch.median_ns);
    }
    if (!batched) return sample_again(limits, seen, ratio);
    if (is_slower(unseen, seen, ratio)) refuse_batches(unseen, seen);
    return {};
  }

  // For draws that all have the same values. A speed may rightly depend on the values, so a launch
  // on altered ones is compared with its own repetition. They may be outside what the variant is
  // for, so a failure on them is ignored.
  std::optional<Measurement> try_altered_values(const Sampling& limits) try {
    constexpr double ratio = 2;
    double seen = 0;
    for (int attempt = 0; attempt < tries_; ++attempt) {
      launcher_.make_ahead(launcher_.draws.next_unseen(NextDraw::altered));
      usual_launch_ns();
      launcher_.draws.choose(NextDraw::altered);
      const double unseen = next_launch().median_ns;
      if (!is_slower(unseen, median_ns_, ratio)) return {};
      seen = repeated_launch_ns();
      if (!is_slower(unseen, seen, ratio)) return {};
    }
    launcher_.draws.choose(NextDraw::altered);
    std::optional<Measurement> again = sample_again(limits, seen, ratio);
    return again && again->time.reuse ? again : std::nullopt;
  } catch (const device::CaseFailure& failure) {
    if (failure.status() == Status::crashed) throw;
    return {};
  }

  // A new setup has clean scratch, so this also shows a race that stale values there had hidden.
  std::optional<Reuse> try_first_launches() {
    constexpr double ratio = 2;
    Reuse reuse{.unseen_ns = INFINITY};
    for (int attempt = 0; attempt < tries_; ++attempt) {
      const Timing first = first_launch();
      reuse.unseen_ns = std::min(reuse.unseen_ns, first.median_ns);
      const bool timed_alike = first.gated == sampled_.gated && timer_ != Timer::graph;
      reuse.seen_ns = timed_alike ? median_ns_ : repeated_launch_ns();
      if (!is_slower(reuse.unseen_ns, reuse.seen_ns, ratio)) return {};
    }
    return reuse;
  }

  // If the launch and verify both go by what setup made of the first draw, they agree on every
  // draw. Then a setup that has seen other values gives another answer to the same inputs.
  void refuse_answer_from_setup() {
    const DrawCheck::Digests usual = launcher_.first_answers();
    const auto answers_as_usual = [&](bool other_inputs) {
      first_launch(other_inputs);
      return usual.contains(launcher_.results_digest());
    };
    if (usual.size() != 1 || answers_as_usual(true) || !answers_as_usual(false)) return;
    throw device::CaseFailure(Status::wrong,
                              "the outputs follow the inputs that setup saw, and so does verify",
                              stale_inputs_advice(false));
  }

 private:
  bool on_cpu() const { return timer_ == Timer::clock; }

  // Another process may have started to use the GPU since the samples, or may slow only some
  // launches. So there the new samples stand only if even the quickest is slower than a repeated
  // launch is now.
  std::optional<Measurement> sample_again(const Sampling& limits, double seen_ns, double ratio) {
    PrecisionRule rule(limits);
    Measurement again = sampler_.sample(rule, true);
    again.on_unseen_draws = true;
    if (!on_cpu()) seen_ns = std::max(seen_ns, repeated_launch_ns());
    const Timing& time = again.time;
    if (is_slower(on_cpu() ? time.median_ns : std::ranges::min(time.samples_ns), seen_ns, ratio))
      again.time.reuse = {.unseen_ns = time.median_ns, .seen_ns = seen_ns, .resampled = true};
    return time.reuse || on_cpu() || worked_on_host(time) ? std::optional(again) : std::nullopt;
  }

  // The slack keeps a timer's own jitter from accusing a very short launch.
  bool is_slower(double unseen_ns, double seen_ns, double ratio) const {
    const double slack_ns = on_cpu() ? 5000 : 500 + 2 * sampled_.tick_ns * sampled_.batch;
    return unseen_ns > ratio * seen_ns + slack_ns;
  }

  // The gate keeps the host's work out of a GPU's time, so an answer computed there shows only in
  // the time to enqueue.
  bool worked_on_host(const Timing& launch) const {
    return !on_cpu() && launch.enqueue_ns > 2 * sampled_.enqueue_ns + sampled_.median_ns + 100e3;
  }

  // These two make another launch of the same kind in place of one that must not count.
  Timing next_launch() {
    while (true) {
      if (const std::optional<Timing> launch = sampler_.time_one()) return *launch;
    }
  }

  Timing first_launch(bool other_inputs = false) {
    while (true) {
      launcher_.begin_again(other_inputs);
      plugin_.device.meter().warm_up();
      if (const std::optional<Timing> launch = sampler_.time_one()) return *launch;
    }
  }

  double repeated_launch_ns() { return quickest_ns(NextDraw::same, 2); }
  double usual_launch_ns() { return quickest_ns(NextDraw::other, 4); }

  // Shows the machine's present speed. These launches also wake a card, or refill caches, after a
  // reference has been computed.
  double quickest_ns(NextDraw draw, int launches) {
    plugin_.device.meter().warm_up();
    launcher_.draws.choose(draw);
    double least = INFINITY;
    for (int i = 0; i < launches; ++i) least = std::min(least, next_launch().median_ns);
    return least;
  }

  [[noreturn]] static void refuse_batches(double unseen_ns, double seen_ns) {
    throw device::CaseFailure(
        Status::wrong,
        fmt::format("it took {} on inputs that it had never seen", show_duration(unseen_ns)),
        fmt::format("it takes {} when they repeat, as they do within a graph or a sustained load",
                    show_duration(seen_ns)));
  }

  Launcher& launcher_;
  PluginCase& plugin_;
  Sampler& sampler_;
  const Timing& sampled_;
  const Timer& timer_;
  double median_ns_;  // with the tracer in it, as it is in each launch here
  int tries_;
};

}  // namespace

Measurement check_reuse(Launcher& launcher, Sampler& sampler, const Sampling& limits,
                        Measurement measurement) {
  ReuseCheck check(launcher, sampler, measurement);
  const bool fresh = launcher.draws.inputs() == Inputs::fresh;
  const bool repeats = launcher.plugin.repeats_values();
  const bool right_when_altered = repeats && refuse_stale_answers(launcher);
  if (auto again = fresh ? check.try_unseen_draws(limits) : std::nullopt) measurement = *again;
  if (right_when_altered && !measurement.time.reuse) {
    if (auto again = check.try_altered_values(limits)) measurement = *again;
    // What follows needs a draw that the reference is sure to take.
    launcher.draws.choose(NextDraw::other);
    launcher.launch_untimed();
  }
  // An interpreter's state outlasts teardown, so no launch there is a first.
  if (launcher.plugin.is_interpreted()) return measurement;
  // Fresh inputs that all have one answer are no better than fixed ones.
  const bool has_one_answer = fresh && launcher.draws_share_an_answer();
  if (has_one_answer && !launcher.plugin.owns_outputs()) check.refuse_answer_from_setup();
  if (!fresh || (has_one_answer && !measurement.time.reuse))
    measurement.time.reuse = check.try_first_launches();
  return measurement;
}

}  // namespace gpuhost::worker
