// What the GPU's timers share: the gate, the rehearsals, and what the trace says of a launch.
#pragma once

#include "device/cuda/gate.hpp"
#include "device/cuda/overheads.hpp"
#include "device/cuda/trace.hpp"
#include "device/cuda/turnovers.hpp"
#include "device/stopwatch.hpp"

namespace gpuhost::device {

// What a timer reads for an empty kernel, and the host's time to enqueue one.
struct TimerFloor {
  double median_ns = 0, enqueue_ns = 0;
};

std::unique_ptr<Stopwatch> make_trace_stopwatch(const Context& context, Trace& trace,
                                                Turnovers& turnovers, const TimerFloor& floor,
                                                const EventOverheads& overheads);
// For the events and graph timers. `trace` is null if there is no CUPTI.
std::unique_ptr<Stopwatch> make_event_stopwatch(Timer timer, const Context& context, Trace* trace,
                                                const TimerFloor& floor);

class GpuStopwatch : public Stopwatch {
 public:
  GpuStopwatch(Timer timer, const Context& context, Trace* trace, const TimerFloor& floor);

  std::unique_ptr<Instrument> rehearsal() override;
  void restart() override;
  Reading read() override;
  bool stays_in_stream() const override { return in_one_stream_; }

 protected:
  // Unless it `holds`, the gate only marks the launch's start.
  void shut_gate(bool holds = true);
  void release_gate() { gate_->release(); }
  // Finds whether the gate gave up. Call it once the stream has passed the gate.
  void note_gate();
  // Releases the gate, waits for the stream, and notes the gate.
  void pass_gate();

  std::vector<TracedLaunch> collect();
  TracedLaunch last_launch();
  void require_work(const TracedLaunch& launch) const;
  void note_shape(const TracedLaunch& launch);
  Activity activity_of(const TracedLaunch& launch) const;

  Timer timer_;
  const Context& context_;
  Trace* trace_;
  bool gated_ = true;
  bool spoiled_ = false;       // by a gate that gave up
  bool in_one_stream_ = true;  // the work of each launch so far, or ordered with it
  bool used_other_stream_ = false, one_kernel_ = true;
  bool slowed_by_trace_ = true;  // each launch so far, and events would have timed all of it
  std::optional<int> batch_;
  double shut_at_ns_ = 0;
  std::vector<double> samples_, enqueues_;
  std::optional<Activity> activity_;

  struct HostTimes {
    double enqueue_ns, wall_ns;
  };
  std::vector<HostTimes> rehearsals_;

 private:
  class Rehearsal;

  TimerFloor floor_;
  std::optional<Gate> gate_;
  bool stalled_ = false;
};

}  // namespace gpuhost::device
