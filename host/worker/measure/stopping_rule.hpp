// When sampling stops.
#pragma once

#include <functional>
#include <optional>

#include "results/record.hpp"

namespace gpuhost::worker {

struct Progress {
  std::int64_t samples = 0;  // 1 at first, and again whenever earlier samples had to be dropped
  double elapsed_ns = 0;     // on all of them, checks included
};

class StoppingRule {
 public:
  virtual ~StoppingRule() = default;
  // How far sampling may go, after so many samples, before stop() must be asked again.
  virtual Progress next_look(std::int64_t samples) const { return {samples + 1}; }
  // `summarize` gives the samples, their median and its interval, and is slow.
  virtual std::optional<Stop> stop(Progress progress,
                                   const std::function<const Timing&()>& summarize) = 0;
  // The fewest samples that it would ever stop at.
  virtual std::int64_t least_samples() const { return 1; }
};

// Stops at the first of:
// - precision: the median is precise, and there are min_launches samples, since races are rare;
// - budget: that time has passed, checks included, and there are min_samples;
// - max_samples.
class PrecisionRule : public StoppingRule {
 public:
  // With `settles_early` it may stop at 40 samples, short of min_launches, if launches are quick
  // and would all fit in the budget. The caller must then make the rest.
  explicit PrecisionRule(const Sampling& limits, bool settles_early = false)
      : limits_(limits), settles_early_(settles_early) {}
  std::optional<Stop> stop(Progress progress,
                           const std::function<const Timing&()>& summarize) override;
  Progress next_look(std::int64_t samples) const override;
  std::int64_t least_samples() const override { return limits_.min_samples; }

 private:
  Sampling limits_;
  bool settles_early_;
  std::int64_t next_look_ = 0;
};

// Stops after so many samples, or when the budget is spent.
class CountRule : public StoppingRule {
 public:
  CountRule(std::int64_t count, double budget_ns) : end_{count, budget_ns} {}
  Progress next_look(std::int64_t /*samples*/) const override { return end_; }
  std::optional<Stop> stop(Progress progress,
                           const std::function<const Timing&()>& summarize) override;

 private:
  Progress end_;
};

// For a search's trial: a few samples, and fewer of one that is well behind the best so far.
class ScreeningRule : public StoppingRule {
 public:
  // `pace_ns` is the best so far, or 0.
  ScreeningRule(const Sampling& limits, double pace_ns) : limits_(limits), pace_ns_(pace_ns) {}
  std::optional<Stop> stop(Progress progress,
                           const std::function<const Timing&()>& summarize) override;

 private:
  Sampling limits_;
  double pace_ns_;
};

// Whether both ends of the median's interval are within `precision` of it, as a share, or within
// one tick of the timer. A tick of 250 ns or more must itself be within that share.
bool is_precise(const Timing& timing, double precision);

}  // namespace gpuhost::worker
