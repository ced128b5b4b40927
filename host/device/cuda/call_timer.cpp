#include "device/cuda/call_timer.hpp"

#include <algorithm>
#include <utility>

#include "device/cuda/events.hpp"
#include "device/cuda/gate.hpp"

namespace gpuhost::device {
namespace {

// Behind the gate the host queues calls as fast as it can, and the device then runs them as fast as
// it can. So one round gives the pace of each.
class GpuCallTimer : public CallTimer {
 public:
  GpuCallTimer(const Context& context, Trace* trace, double events_ns, double tracer_ns)
      : context_(context),
        trace_(trace),
        events_ns_(events_ns),
        tracer_ns_(tracer_ns),
        was_recording_(trace != nullptr && trace->is_recording()) {
    if (was_recording_) trace_->record(false);
  }
  ~GpuCallTimer() override {
    gate_.reset();
    try {
      if (trace_ != nullptr) trace_->watch_memory(false);
      if (was_recording_) trace_->record(true);
    } catch (const std::exception&) {
      return;  // CUPTI refuses after a fault, which ends the case anyway
    }
  }

  void plan(CallRound round) override {
    round_ = std::move(round);
    while (std::ssize(events_) < round_.steps) events_.emplace_back(context_);
  }

  void begin() override {
    step_ = 0;
    if (watches_memory()) trace_->watch_memory(true);
    if (round_.patience_ns > 0) gate_.emplace(context_, round_.patience_ns);
    events_[0].start();
    began_ns_ = now_ns();
  }

  bool wants_another() override {
    events_[step_].stop();
    if (++step_ == round_.steps) return false;
    for (const Write& copy : round_.restores) {
      require(context_.cu.cuMemcpyDtoDAsync(address_of(copy.to.data), address_of(copy.from),
                                            copy.to.bytes, context_.stream));
    }
    events_[step_].start();
    return true;
  }

  void end() override {
    const double returned_ns = now_ns();
    if (gate_) gate_->release();
    context_.wait();
    reading_ = {.tail_ns = now_ns() - returned_ns, .wall_ns = now_ns() - began_ns_};
    if (gate_ && gate_->held()) {
      reading_.device_ns = 0;
      for (int step = 0; step < round_.steps; ++step)
        *reading_.device_ns += std::max(0.0, events_[step].elapsed_ns() - events_ns_);
    }
    gate_.reset();
    if (!watches_memory()) return;
    const std::uint64_t peak = trace_->peak_bytes();
    trace_->watch_memory(false);
    if (!trace_->driver_calls().may_hide_memory()) reading_.peak_bytes = peak;
  }

  CallRoundReading read() override { return reading_; }

  // CUPTI's cost is measured for a kernel's launch. On an H100's host, a node of a graph costs 0.4
  // of that, and a copy more.
  double tracer_ns(std::int64_t operations) const override {
    constexpr double share_for_others = 0.4;
    if (trace_ == nullptr) return 0;
    const std::int64_t launches = std::min(operations, trace_->driver_calls().kernel_launches());
    return tracer_ns_ * (static_cast<double>(launches) +
                         share_for_others * static_cast<double>(operations - launches));
  }

 private:
  bool watches_memory() const { return round_.watches_memory && trace_ != nullptr; }

  const Context& context_;
  Trace* trace_;
  double events_ns_, tracer_ns_;
  bool was_recording_;
  CallRound round_;
  std::vector<EventPair> events_;  // for each step
  int step_ = 0;
  double began_ns_ = 0;
  std::optional<Gate> gate_;
  CallRoundReading reading_;
};

}  // namespace

std::unique_ptr<CallTimer> make_call_timer(const Context& context, Trace* trace,
                                           const EventOverheads& overheads, double tracer_ns) {
  return std::make_unique<GpuCallTimer>(context, trace, overheads.alone_ns, tracer_ns);
}

}  // namespace gpuhost::device
