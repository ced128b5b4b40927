// What the GPU's timers share: the gate, the untimed launches, and what the trace says of a launch.
#pragma once

#include <utility>

#include "core/statistics.hpp"
#include "device/cuda/gate.hpp"
#include "device/cuda/stopwatches.hpp"
#include "device/failure.hpp"

namespace gpuhost::device {

// How long the gate stays shut at most. It outlasts a host thread that is descheduled. A launch
// that waits for the device is held up this long, once.
inline constexpr double gate_patience_ns = 100e6;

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

}  // namespace gpuhost::device
