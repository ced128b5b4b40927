// Times checked launches of one case.
#pragma once

#include "worker/launcher.hpp"
#include "worker/measure/stopping_rule.hpp"

namespace gpuhost::worker {

// What timing a case has found.
struct Measurement : device::Reading {
  Checked checked = Checked::every_launch;
  std::optional<Conditions> conditions;
  std::optional<Energy> energy;
  std::optional<std::uint64_t> peak_bytes;
  bool on_unseen_draws = false;  // since the launch is slower on those
  double elapsed_ns = 0;         // on the samples, checks included
};

// Sets the samples, their median and its 95% interval. That comes from order statistics, so it
// assumes no distribution.
void set_samples(Timing& timing, std::vector<double> samples);

// Each member throws CaseFailure.
class Sampler {
 public:
  Sampler(Launcher& launcher, device::Stopwatch& stopwatch)
      : launcher_(launcher), stopwatch_(stopwatch), meter_(launcher.plugin.device.meter()) {}

  // Makes the untimed launches that must come first, and skips the case if the timer would misread
  // it. The first loads the plugin's code. With `twice`, the clock is then brought up, and a second
  // launch gives the host's time for an ordinary one.
  void rehearse(bool twice);
  // The one sampling loop: samples until `rule` says to stop.
  Measurement sample(StoppingRule& rule, bool watches_clock);
  // Times one ordinary launch, apart from the samples. Nothing if it was spoiled, which can happen
  // only a few times in a case: call again.
  std::optional<Timing> time_one();

 private:
  std::optional<Measurement> try_sampling(StoppingRule& rule, bool watches_clock, bool& may_rest);
  std::int64_t sample_series(std::int64_t most, double deadline_ns);
  Measurement read(std::optional<std::int64_t> kept = {});
  void require_one_stream();
  void capture_graph();

  Launcher& launcher_;
  device::Stopwatch& stopwatch_;
  device::Meter& meter_;
};

}  // namespace gpuhost::worker
