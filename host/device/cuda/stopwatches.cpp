#include "device/cuda/stopwatches.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>
#include <utility>

#include "core/statistics.hpp"
#include "device/coverage.hpp"
#include "device/cuda/gate.hpp"
#include "device/failure.hpp"

namespace gpuhost::device {
namespace {

// How long the gate stays shut at most. It outlasts a host thread that is descheduled. A launch
// that waits for the device is held up this long, once.
constexpr double gate_patience_ns = 100e6;

class GpuStopwatch : public Stopwatch {
 public:
  GpuStopwatch(Timer timer, const Instruments& instruments, std::function<void(Timing&)> finish)
      : timer_(timer),
        context_(instruments.context),
        trace_(instruments.trace),
        finish_(std::move(finish)) {
    if (trace_ != nullptr) trace_->record(true);
  }

  HostTimes warm_launch(const Action& launch) override {
    const Gate mark(context_, 0);
    HostTimes times;
    const Action run = [&] {
      const double start = now_ns();
      launch();
      times.enqueue_ns = now_ns() - start;
      context_.wait();
      times.wall_ns = now_ns() - start;
    };
    if (!std::exchange(launched_, true) && trace_ != nullptr) {
      trace_->driver_calls().note(run);
    } else {
      run();
    }
    if (trace_ != nullptr) {
      context_.mark_end();
      context_.mark_close();
      note_shape(last_launch());
    }
    return times;
  }

  void restart() override {
    samples_.clear();
    enqueues_.clear();
  }

  bool reads_like(const Timing& timing) const override {
    return gated_ == timing.gated && timer_ != Timer::graph;
  }

  void describe(Outcome& outcome) override {
    outcome.timer = timer_;
    outcome.time->gated = gated_;
    if (!enqueues_.empty()) outcome.time->enqueue_ns = median(enqueues_);
    outcome.activity = activity_;
    finish_(*outcome.time);
  }

 protected:
  void enqueue(const Action& launch) {
    const double start = now_ns();
    launch();
    enqueues_.push_back(now_ns() - start);
  }

  // Runs `work` behind the gate, and waits for the stream. False if the gate gave up.
  bool behind_gate(const Action& work) {
    Gate gate(context_, gated_ ? gate_patience_ns : 0);
    const double start = now_ns();
    work();
    gate.release();
    require(context_.cu.cuStreamSynchronize(context_.stream));
    return held(gate, start);
  }

  // Once the stream has passed a gate that was shut at `start`.
  bool held(const Gate& gate, double start) {
    if (gate.held()) return true;
    // Longer than the gate explains, the process may have been suspended: it gets one more try.
    gated_ = now_ns() - start > 2 * gate_patience_ns && !std::exchange(stalled_, true);
    return false;
  }

  std::vector<TracedLaunch> collect() {
    context_.wait();
    return trace_->collect();
  }

  Activity activity_of(const TracedLaunch& launch) const {
    return launch.summary(
        [this](const char* kernel) { return trace_->driver_calls().local_bytes(kernel); });
  }

  void require_work(const TracedLaunch& launch) const {
    if (!launch.operations.empty() || trace_->driver_calls().may_be_untraced()) return;
    throw CaseFailure(Status::error,
                      "the launch enqueued nothing on the GPU (if it was refused, only the "
                      "plugin's own cudaGetLastError can tell)");
  }

  TracedLaunch last_launch() {
    const std::vector<TracedLaunch> launches = collect();
    if (launches.empty()) throw CaseFailure(Status::error, "the trace missed a launch");
    require_work(launches.back());
    return launches.back();
  }

  void note_shape(const TracedLaunch& launch) {
    in_one_stream_ = in_one_stream_ && launch.stayed_in_stream();
    one_kernel_ =
        one_kernel_ && launch.operations.size() == 1 && launch.operations[0].kernel != nullptr;
  }

  Timer timer_;
  const Context& context_;
  Trace* trace_;
  std::function<void(Timing&)> finish_;
  bool gated_ = true, launched_ = false, stalled_ = false;
  bool in_one_stream_ = true;  // the work of each launch so far, or ordered with it
  bool one_kernel_ = true;
  std::vector<double> samples_, enqueues_;
  std::optional<Activity> activity_;
};

class TraceStopwatch : public GpuStopwatch {
 public:
  TraceStopwatch(Timer timer, const Instruments& instruments, std::function<void(Timing&)> finish)
      : GpuStopwatch(timer, instruments, std::move(finish)),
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

class EventStopwatch : public GpuStopwatch {
 public:
  using GpuStopwatch::GpuStopwatch;

  // Events see only their own stream. To find work on another, one launch is held behind the gate
  // for longer than it takes: outputs that change meanwhile, or after the stream ends, give it
  // away.
  void check_applicable(const LaunchSteps& steps, const HostTimes& typical) override {
    if (steps.collects && trace_ == nullptr) {
      throw CaseFailure(Status::skipped,
                        "it returns its results, and with no CUPTI nothing can tell whether they "
                        "were made on another stream; let it write to outputs that it is given");
    }
    steps.prepare();
    const double pause_ns = 2 * typical.wall_ns + 200e3;
    const auto untouched = steps.digest_outputs();
    Gate gate(context_, gate_patience_ns + pause_ns);
    steps.launch();
    context_.mark_end();
    std::this_thread::sleep_for(std::chrono::duration<double, std::nano>(pause_ns));
    const bool ran_early = steps.digest_outputs() != untouched;
    gate.release();
    require(context_.cu.cuStreamSynchronize(context_.stream));
    const auto at_stream_end = steps.digest_outputs();
    context_.wait();
    gated_ = gate.held();
    bool left = (gated_ && ran_early) || steps.digest_outputs() != at_stream_end;
    if (trace_ != nullptr) {
      context_.mark_close();
      const TracedLaunch launch = last_launch();
      left = left || !launch.stayed_in_stream();
      activity_ = activity_of(launch);
      trace_->record(false);  // tracing would add to what the events read
    }
    steps.check();
    if (left) {
      throw CaseFailure(Status::skipped,
                        fmt::format("its work runs on another stream, which the {} timer cannot "
                                    "see; the trace timer can",
                                    name_of(timer_)));
    }
  }

  bool time(const LaunchSteps& steps) override {
    return time_batch([&] { enqueue(steps.launch); }, 1, steps);
  }
  const std::vector<double>& samples() override { return samples_; }

 protected:
  bool time_batch(const Action& work, int launches, const LaunchSteps& steps) {
    const Driver& cu = context_.cu;
    const bool kept = behind_gate([&] {
      require(cu.cuEventRecord(start_.get(), context_.stream));
      work();
      require(cu.cuEventRecord(stop_.get(), context_.stream));
    });
    context_.wait();
    steps.digest();
    float milliseconds = 0;
    require(cu.cuEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
    samples_.push_back(std::round(milliseconds * 1e6 / launches));
    return kept;
  }

 private:
  std::shared_ptr<CUevent_st> start_ = context_.make_event(), stop_ = context_.make_event();
};

class GraphStopwatch : public EventStopwatch {
 public:
  using EventStopwatch::EventStopwatch;

  void check_applicable(const LaunchSteps& steps, const HostTimes& typical) override {
    if (!steps.repeatable) {
      throw CaseFailure(
          Status::skipped,
          "the graph timer cannot restore in-outs, or call reset, between its launches");
    }
    EventStopwatch::check_applicable(steps, typical);
    if (!gated_) {
      throw CaseFailure(Status::skipped, "its launch synchronizes, so no graph can capture it");
    }
    constexpr double replay_ns = 2e6;
    batch_ = static_cast<int>(std::clamp(replay_ns / typical.wall_ns, 1.0, 100.0));
    capture(steps.launch);
    steps.count_launches(-batch_);
  }

  bool time(const LaunchSteps& steps) override {
    if (!replay_) return EventStopwatch::time(steps);
    return time_batch(replay(steps).enqueue, batch_, steps);
  }

  Replay replay(const LaunchSteps& steps) override {
    const auto enqueue = [this, &steps] {
      steps.count_launches(batch_);
      require(context_.cu.cuGraphLaunch(replay_.get(), context_.stream));
    };
    return {enqueue, batch_};
  }

  void unbatch() override { replay_.reset(); }

  void describe(Outcome& outcome) override {
    outcome.time->batch = batch_;
    if (outcome.checked == Checked::every_launch) outcome.checked = Checked::replay_end;
    EventStopwatch::describe(outcome);
  }

 private:
  void capture(const Action& launch) {
    const Driver& cu = context_.cu;
    require(cu.cuStreamBeginCapture(context_.stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    std::string refusal;
    try {
      for (int i = 0; i < batch_; ++i) launch();
    } catch (const CaseFailure& failure) {
      refusal = failure.what();
    }
    CUgraph graph = nullptr;
    CUgraphExec replay = nullptr;
    CUresult result = cu.cuStreamEndCapture(context_.stream, &graph);
    if (result == CUDA_SUCCESS) {
      result = cu.cuGraphInstantiateWithFlags(&replay, graph, 0);
      cu.cuGraphDestroy(graph);
    }
    if (result == CUDA_SUCCESS) replay_ = {replay, cu.cuGraphExecDestroy};
    if (refusal.empty() && result != CUDA_SUCCESS) refusal = explain(result);
    if (!refusal.empty()) {
      throw CaseFailure(Status::skipped, "no graph can capture its launch: " + refusal);
    }
  }

  int batch_ = 1;
  std::shared_ptr<CUgraphExec_st> replay_;
};

}  // namespace

std::unique_ptr<Stopwatch> make_stopwatch(Timer timer, const Instruments& instruments,
                                          std::function<void(Timing&)> finish) {
  if (timer == Timer::trace) {
    return std::make_unique<TraceStopwatch>(timer, instruments, std::move(finish));
  }
  if (timer == Timer::events) {
    return std::make_unique<EventStopwatch>(timer, instruments, std::move(finish));
  }
  return std::make_unique<GraphStopwatch>(timer, instruments, std::move(finish));
}

}  // namespace gpuhost::device
