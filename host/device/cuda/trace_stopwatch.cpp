// The trace timer.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/coverage.hpp"
#include "device/cuda/gpu_stopwatch.hpp"

namespace gpuhost::device {
namespace {

class TraceStopwatch : public GpuStopwatch {
 public:
  TraceStopwatch(const Instruments& instruments, std::function<void(Timing&)> finish)
      : GpuStopwatch(Timer::trace, instruments, std::move(finish)),
        turnovers_(instruments.turnovers),
        cache_(instruments.cache) {}

  // The closing mark follows the digest, so that work which a thread of the plugin's enqueues late
  // is in the sample whenever it is in the results.
  bool time(const LaunchSteps& steps) override {
    SeenLaunch launch{.gated = gated_};
    double start = 0;
    const bool kept = behind_gate([&] {
      start = now_ns();
      enqueue(steps.launch);
      context_.mark_end();
    });
    const double stream_end = now_ns();
    context_.wait();
    launch.outlasted_ns = now_ns() - stream_end;
    launch.wall_ns = std::round(stream_end - start + launch.outlasted_ns);
    steps.digest();
    context_.mark_close();
    launches_.push_back(std::move(launch));
    return kept && !spoiled_;
  }

  Sample time_in_series(const LaunchSteps& steps) override {
    const std::optional<Turnover> turnover = suits_series() ? steps.plan_turnover() : std::nullopt;
    if (!turnover || !Turnovers::fits(*turnover)) return Stopwatch::time_in_series(steps);
    Gate gate(context_, gate_patience_ns);
    const double start = now_ns();
    enqueue(steps.launch);
    turnovers_.begin(*turnover);
    gate.release();
    const bool turned = turnovers_.finish(*turnover, cache_);
    launches_.push_back({.wall_ns = std::round(now_ns() - start)});
    spoiled_ = !held(gate, start) || spoiled_;
    if (turned) return Sample::turned_over;
    context_.wait();
    steps.digest();
    context_.mark_close();
    return spoiled_ ? Sample::spoiled : Sample::digested;
  }

  void restart() override {
    GpuStopwatch::restart();
    spoiled_ = false;
    if (read_ != launches_.size()) collect();
    launches_.clear();
    read_ = 0;
  }

  const std::vector<double>& samples() override {
    if (read_ == launches_.size()) return samples_;
    std::vector<TracedLaunch> traced = collect();
    if (read_ + traced.size() != launches_.size()) {
      throw CaseFailure(Status::error, "the trace missed a launch");
    }
    for (TracedLaunch& launch : traced) {
      require_work(launch);
      note_shape(launch);
      launches_[read_++].traced = std::move(launch);
    }
    timer_ = covering_timer(launches_);
    samples_.clear();
    for (const SeenLaunch& launch : launches_) samples_.push_back(sample_ns(launch, timer_));
    std::vector<std::size_t> order(samples_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [this](std::size_t i) { return samples_[i]; });
    activity_ = activity_of(launches_[order[order.size() / 2]].traced);
    return samples_;
  }

 private:
  // Work that is not in the stream's order would run beside the turnover. And after a turnover that
  // resets the persisting lines, a launch of two kernels reads over 1 µs too long.
  bool suits_series() const {
    return gated_ && in_one_stream_ && !trace_->driver_calls().may_be_untraced() &&
           (one_kernel_ || cache_ == Cache::warm);
  }

  Turnovers& turnovers_;
  Cache cache_;
  bool spoiled_ = false;  // by a gate that gave up earlier in the series
  std::vector<SeenLaunch> launches_;
  std::size_t read_ = 0;  // how many have their part of the trace
};

}  // namespace

std::unique_ptr<Stopwatch> make_trace_stopwatch(const Instruments& instruments,
                                                std::function<void(Timing&)> finish) {
  return std::make_unique<TraceStopwatch>(instruments, std::move(finish));
}

}  // namespace gpuhost::device
