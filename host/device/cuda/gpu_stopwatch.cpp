#include "device/cuda/gpu_stopwatch.hpp"

#include <utility>

#include "core/statistics.hpp"
#include "device/coverage.hpp"
#include "device/failure.hpp"

namespace gpuhost::device {

// An untimed launch with no gate, for the host's times. The first also listens to the driver's
// calls.
class GpuStopwatch::Rehearsal : public Instrument {
 public:
  explicit Rehearsal(GpuStopwatch& stopwatch)
      : stopwatch_(stopwatch),
        context_(stopwatch.context_),
        trace_(stopwatch.trace_),
        listens_(trace_ != nullptr && stopwatch.rehearsals_.empty()) {}
  ~Rehearsal() override {
    if (listens_) trace_->driver_calls().stop_listening();
  }

  void begin() override {
    const Gate mark(context_, 0);
    if (listens_) trace_->driver_calls().listen();
    start_ns_ = now_ns();
  }

  void end() override {
    const double enqueue_ns = now_ns() - start_ns_;
    context_.wait();
    stopwatch_.rehearsals_.push_back({enqueue_ns, now_ns() - start_ns_});
    if (trace_ == nullptr) return;
    if (std::exchange(listens_, false)) {
      trace_->driver_calls().stop_listening();
      trace_->driver_calls().read_attributes();
    }
    context_.mark_end();
    context_.mark_close();
    // Only the last rehearsal counts towards this, since the first may compile or tune.
    stopwatch_.slowed_by_trace_ = true;
    stopwatch_.note_shape(stopwatch_.last_launch());
  }

 private:
  GpuStopwatch& stopwatch_;
  const Context& context_;
  Trace* trace_;
  bool listens_;
  double start_ns_ = 0;
};

GpuStopwatch::GpuStopwatch(Timer timer, const Context& context, Trace* trace,
                           const TimerFloor& floor)
    : timer_(timer), context_(context), trace_(trace), floor_(floor) {
  if (trace_ != nullptr) trace_->record(true);
}

std::unique_ptr<Instrument> GpuStopwatch::rehearsal() { return std::make_unique<Rehearsal>(*this); }

void GpuStopwatch::restart() {
  samples_.clear();
  enqueues_.clear();
  spoiled_ = false;
}

Reading GpuStopwatch::read() {
  const HostTimes &first = rehearsals_.front(), &ordinary = rehearsals_.back();
  return {.time = {.samples_ns = samples_,
                   .tick_ns = static_cast<double>(context_.mailbox->tick_ns) / batch_.value_or(1),
                   .floor_ns = floor_.median_ns,
                   .floor_enqueue_ns = floor_.enqueue_ns,
                   .enqueue_ns = enqueues_.empty() ? ordinary.enqueue_ns : median(enqueues_),
                   .wall_ns = ordinary.wall_ns,
                   .first_enqueue_ns = first.enqueue_ns,
                   .first_wall_ns = first.wall_ns,
                   .gated = gated_,
                   .batch = batch_.value_or(1)},
          .timer = timer_,
          .activity = activity_};
}

void GpuStopwatch::shut_gate(bool holds) {
  gate_.emplace(context_, gated_ && holds ? gate_patience_ns : 0);
  shut_at_ns_ = now_ns();
}

void GpuStopwatch::note_gate() {
  if (!gate_->held()) {
    spoiled_ = true;
    // Sampling goes on with no gate. But if the wait was far longer than the gate explains, the
    // process may have been suspended, and the gate gets one more try.
    gated_ = now_ns() - shut_at_ns_ > 2 * gate_patience_ns && !std::exchange(stalled_, true);
  }
  gate_.reset();
}

void GpuStopwatch::pass_gate() {
  release_gate();
  require(context_.cu.cuStreamSynchronize(context_.stream));
  note_gate();
}

std::vector<TracedLaunch> GpuStopwatch::collect() {
  context_.wait();
  return trace_->collect();
}

TracedLaunch GpuStopwatch::last_launch() {
  const std::vector<TracedLaunch> launches = collect();
  if (launches.empty()) throw CaseFailure(Status::error, "the trace missed a launch");
  require_work(launches.back());
  return launches.back();
}

void GpuStopwatch::require_work(const TracedLaunch& launch) const {
  if (!launch.operations.empty() || trace_->driver_calls().may_be_untraced()) return;
  throw CaseFailure(Status::error,
                    "the launch enqueued nothing on the GPU (if it was refused, only the "
                    "plugin's own cudaGetLastError can tell)");
}

void GpuStopwatch::note_shape(const TracedLaunch& launch) {
  in_one_stream_ = in_one_stream_ && launch.stayed_in_stream();
  used_other_stream_ = used_other_stream_ || launch.used_other_stream();
  slowed_by_trace_ = slowed_by_trace_ && is_slowed_by_trace(launch);
  one_kernel_ =
      one_kernel_ && launch.operations.size() == 1 && launch.operations[0].kernel != nullptr;
}

Activity GpuStopwatch::activity_of(const TracedLaunch& launch) const {
  const DriverCalls& calls = trace_->driver_calls();
  Activity activity = launch.summary([&](const char* kernel) { return calls.local_bytes(kernel); });
  if (!calls.knows_callers()) return activity;
  activity.own_ns = 0;
  for (const Operation& operation : launch.operations) {
    if (operation.kernel != nullptr && calls.is_own(operation.kernel))
      *activity.own_ns += static_cast<double>(operation.end - operation.start);
  }
  return activity;
}

}  // namespace gpuhost::device
