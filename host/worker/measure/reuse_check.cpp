#include "worker/measure/reuse_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/units.hpp"

namespace gpuhost::worker {
namespace {

// Noise only ever adds time, so one quick launch clears a case, and it takes several to accuse it.
constexpr int tries = 4;

class ReuseCheck {
 public:
  ReuseCheck(CaseRun& case_run, const Sampler& sampler, Outcome& outcome)
      : case_run_(case_run),
        sampler_(sampler),
        outcome_(outcome),
        timing_(*outcome.time),
        on_cpu_(outcome.timer == Timer::clock) {}

  void try_unseen_draws(const Sampling& limits) {
    const double ratio = !timing_.gated ? 2 : on_cpu_ ? 1.5 : 1.2;
    const bool batched = outcome_.timer == Timer::graph || limits.load == Load::sustained;
    double seen = batched ? repeated_launch_ns() : timing_.median_ns;
    double unseen = INFINITY;
    for (int attempt = 0; attempt < tries; ++attempt) {
      // Making a draw drives an interpreter out of the processor's caches. Usual launches bring it
      // back.
      if (case_run_.draws_its_own()) case_run_.draw_ahead();
      if (attempt > 0 || case_run_.draws_its_own())
        seen = batched ? repeated_launch_ns() : std::max(timing_.median_ns, usual_launch_ns());
      case_run_.draws().choose(NextDraw::unseen);
      const Timing launch = sampler_.time_one();
      if (!is_slower(launch.median_ns, seen, ratio) && !worked_on_host(launch)) return;
      unseen = std::min(unseen, launch.median_ns);
    }
    if (batched) return refuse_batches(unseen, seen, ratio);
    // A processor's branch predictor remembers inputs too, so this is no proof of a fault.
    PrecisionRule rule(limits);
    sampler_.take_samples(rule, outcome_);
    if (is_slower(timing_.median_ns, seen, ratio)) timing_.reuse = {timing_.median_ns, seen};
  }

  // Clean scratch also shows a race that the last launch's leavings had hidden.
  void try_first_launches() {
    constexpr double ratio = 2;
    Reuse reuse{.unseen_ns = INFINITY};
    for (int attempt = 0; attempt < tries; ++attempt) {
      case_run_.begin_again();
      sampler_.device.warm_up();
      reuse.unseen_ns = std::min(reuse.unseen_ns, sampler_.time_one().median_ns);
      reuse.seen_ns =
          sampler_.stopwatch.reads_like(timing_) ? timing_.median_ns : repeated_launch_ns();
      if (!is_slower(reuse.unseen_ns, reuse.seen_ns, ratio)) return;
    }
    timing_.reuse = reuse;
  }

  // If the launch and verify both go by what setup made of the first draw, they agree on every
  // draw. Then a setup that has seen other values gives another answer to the same inputs.
  void refuse_answer_from_setup() {
    const DrawCheck::Digests usual = case_run_.draws().first().check->verified;
    const auto answers_as_usual = [&](bool other_inputs) {
      case_run_.begin_again(other_inputs);
      sampler_.time_one();
      return usual.contains(case_run_.draws().first().check->digests.results_digest());
    };
    if (usual.size() != 1 || answers_as_usual(true) || !answers_as_usual(false)) return;
    throw device::CaseFailure(Status::wrong,
                              "the outputs follow the inputs that setup saw, and so does verify",
                              stale_inputs_advice(false));
  }

 private:
  bool is_slower(double unseen_ns, double seen_ns, double ratio) const {
    const double slack_ns = on_cpu_ ? 5000 : 500 + 2 * timing_.tick_ns * timing_.batch;
    return unseen_ns > ratio * seen_ns + slack_ns;
  }

  bool worked_on_host(const Timing& launch) const {
    return !on_cpu_ && launch.enqueue_ns > 2 * timing_.enqueue_ns + timing_.median_ns + 100e3;
  }

  double repeated_launch_ns() { return quickest_ns(NextDraw::same, 2); }
  double usual_launch_ns() { return quickest_ns(NextDraw::other, tries); }

  // As the machine is now. These launches also wake a card, or caches, that a reference left idle.
  double quickest_ns(NextDraw draw, int launches) {
    sampler_.device.warm_up();
    case_run_.draws().choose(draw);
    double least = INFINITY;
    for (int i = 0; i < launches; ++i) least = std::min(least, sampler_.time_one().median_ns);
    return least;
  }

  void refuse_batches(double unseen_ns, double seen_ns, double ratio) const {
    if (!is_slower(unseen_ns, seen_ns, ratio)) return;
    throw device::CaseFailure(
        Status::wrong,
        fmt::format("it took {} on inputs that it had never seen", show_duration(unseen_ns)),
        fmt::format("it takes {} when they repeat, as they do within a graph or a sustained load",
                    show_duration(seen_ns)));
  }

  CaseRun& case_run_;
  const Sampler& sampler_;
  Outcome& outcome_;
  Timing& timing_;
  bool on_cpu_;
};

}  // namespace

void check_reuse(CaseRun& case_run, const Sampler& sampler, const Sampling& limits,
                 Outcome& outcome) {
  ReuseCheck check(case_run, sampler, outcome);
  const bool fresh = case_run.draws().inputs() == Inputs::fresh;
  if (fresh) check.try_unseen_draws(limits);
  if (case_run.is_interpreted()) return;  // its state outlasts teardown, so no launch is a first
  // Fresh inputs that all have one answer are no better than fixed ones.
  const bool has_one_answer = fresh && case_run.draws().share_an_answer();
  if (has_one_answer && !case_run.owns_outputs()) check.refuse_answer_from_setup();
  if (!fresh || (has_one_answer && !outcome.time->reuse)) check.try_first_launches();
}

}  // namespace gpuhost::worker
