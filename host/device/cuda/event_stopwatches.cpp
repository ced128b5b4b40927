// The events timer, and the graph timer that builds on it.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "device/cuda/gpu_stopwatch.hpp"

namespace gpuhost::device {
namespace {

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

std::unique_ptr<Stopwatch> make_event_stopwatch(Timer timer, const Instruments& instruments,
                                                std::function<void(Timing&)> finish) {
  if (timer == Timer::events)
    return std::make_unique<EventStopwatch>(timer, instruments, std::move(finish));
  return std::make_unique<GraphStopwatch>(timer, instruments, std::move(finish));
}

}  // namespace gpuhost::device
