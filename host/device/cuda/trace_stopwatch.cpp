// The trace timer: first start to last end of every kernel, copy and memset of a launch, on any
// stream. Where tracing would slow a launch, it takes the samples by events, less what events add
// to an empty kernel.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "device/coverage.hpp"
#include "device/cuda/events.hpp"
#include "device/cuda/gpu_stopwatch.hpp"
#include "device/failure.hpp"

namespace gpuhost::device {
namespace {

class TraceStopwatch : public GpuStopwatch {
 public:
  TraceStopwatch(const Context& context, Trace& trace, Turnovers& turnovers,
                 const TimerFloor& floor, const EventOverheads& overheads)
      : GpuStopwatch(Timer::trace, context, &trace, floor),
        turnovers_(turnovers),
        events_cost_ns_(std::max(0.0, overheads.around_kernel_ns - floor.median_ns)) {}

  bool needs_untraced_samples() const override {
    return slowed_by_trace_ && gated_ && timer_ != Timer::wall;
  }

  void set_traced(bool traced) override {
    trace_->record(traced);
    events_.reset();
    if (!traced) events_.emplace(context_);
  }

  // Work that is outside the stream's order, or that the trace cannot see, could run beside the
  // turnover. And a turnover to a cache that is not warm resets the persisting lines, after which a
  // launch of two kernels reads over 1 µs too long.
  bool suits_series(std::optional<Cache> cache) const override {
    return !events_ && gated_ && in_one_stream_ && !trace_->driver_calls().may_be_untraced() &&
           (one_kernel_ || cache.value_or(Cache::warm) == Cache::warm);
  }

  void begin() override {
    shut_gate(!leaves_gate_open_);
    if (events_) events_->start();
  }

  void end() override {
    enqueues_.push_back(now_ns() - shut_at_ns_);
    SeenLaunch launch{.gated = gated_, .left_open = leaves_gate_open_};
    events_ ? events_->stop() : context_.mark_end();
    pass_gate();
    const double stream_end = now_ns();
    context_.wait();
    launch.outlasted_ns = now_ns() - stream_end;
    launch.wall_ns = std::round(stream_end - shut_at_ns_ + launch.outlasted_ns);
    if (events_) {
      samples_.push_back(std::max(0.0, events_->elapsed_ns() - events_cost_ns_));
    } else {
      launches_.push_back(std::move(launch));
    }
  }

  // The turnover's digest stands for the mark of the stream's end.
  bool end_in_series(const Turnover& turnover) override {
    if (!Turnovers::fits(turnover)) return Stopwatch::end_in_series(turnover);
    enqueues_.push_back(now_ns() - shut_at_ns_);
    turnovers_.begin(turnover);
    release_gate();
    const bool turned = turnovers_.finish(turnover);
    launches_.push_back({.wall_ns = std::round(now_ns() - shut_at_ns_)});
    note_gate();
    if (!turned) context_.wait();
    return turned;
  }

  // The closing mark follows the digest, so that work which a thread of the plugin's enqueues late
  // is in the sample whenever it is in the results.
  bool close() override {
    if (events_) return !spoiled_;
    context_.mark_close();
    // Only behind a gate does a short kernel show that its stream is not ordered with the plugin's,
    // and that must be known before a series begins.
    if (used_other_stream_ && std::exchange(is_first_sample_, false)) read_trace();
    return !spoiled_;
  }

  void restart() override {
    GpuStopwatch::restart();
    if (traced_ != launches_.size()) collect();
    launches_.clear();
    traced_ = 0;
  }

  Reading read() override {
    if (traced_ != launches_.size()) read_trace();
    return GpuStopwatch::read();
  }

 private:
  void read_trace() {
    std::vector<TracedLaunch> traced = collect();
    if (traced_ + traced.size() != launches_.size()) {
      throw CaseFailure(Status::error, "the trace missed a launch");
    }
    for (TracedLaunch& launch : traced) {
      require_work(launch);
      note_shape(launch);
      launches_[traced_++].traced = std::move(launch);
    }
    timer_ = covering_timer(launches_);
    samples_.clear();
    for (const SeenLaunch& launch : launches_) samples_.push_back(sample_ns(launch, timer_));
    std::vector<std::size_t> order(samples_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [this](std::size_t i) { return samples_[i]; });
    activity_ = activity_of(launches_[order[order.size() / 2]].traced);
    // The gate cannot hold a lone kernel on another stream, and that kernel takes 0.6 µs longer
    // beside a waiting gate. So it is timed with the gate open.
    leaves_gate_open_ = !in_one_stream_ && launches_.back().traced.is_lone_and_elsewhere() &&
                        !trace_->driver_calls().may_be_untraced();
  }

  Turnovers& turnovers_;
  std::vector<SeenLaunch> launches_;
  double events_cost_ns_;
  std::optional<EventPair> events_;  // while it does not trace
  bool is_first_sample_ = true, leaves_gate_open_ = false;
  std::size_t traced_ = 0;  // how many have their part of the trace
};

}  // namespace

std::unique_ptr<Stopwatch> make_trace_stopwatch(const Context& context, Trace& trace,
                                                Turnovers& turnovers, const TimerFloor& floor,
                                                const EventOverheads& overheads) {
  return std::make_unique<TraceStopwatch>(context, trace, turnovers, floor, overheads);
}

}  // namespace gpuhost::device
