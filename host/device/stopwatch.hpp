// The instrument that times the launches of one case, each as one sample.
#pragma once

#include <algorithm>
#include <memory>

#include "device/instrument.hpp"
#include "results/outcome.hpp"

namespace gpuhost::device {

// What a stopwatch has seen. The median, its interval and the stop are left to the caller.
struct Reading {
  Timing time;
  Timer timer = Timer::trace;  // the one that the samples are by
  std::optional<Activity> activity;
};

// Watches one launch for work that is outside the order of the plugin's stream.
class StreamTest : public Instrument {
 public:
  virtual bool stayed_in_stream() const = 0;
};

class Stopwatch : public Instrument {
 public:
  // For a launch that is no sample and has no gate. The first gives the host's times of a first
  // launch, and the last those of an ordinary one.
  virtual std::unique_ptr<Instrument> rehearsal() = 0;
  // After those: the test that a timer of one stream needs; null for the others. `results` are the
  // buffers to watch, unless they are `collected` only after the launch.
  virtual std::unique_ptr<StreamTest> stream_test(const std::vector<MemoryRegion>& /*results*/,
                                                  bool /*collected*/) {
    return nullptr;
  }
  // Says that what it times is a graph of so many launches; or with none, one ordinary launch.
  virtual void set_batch(std::optional<int> /*launches*/) {}

  // Whether every launch so far has kept to the order of the plugin's stream.
  virtual bool stays_in_stream() const { return true; }
  // Whether tracing has slowed every launch so far: see is_slowed_by_trace.
  virtual bool needs_untraced_samples() const { return false; }
  // Untraced samples see only the plugin's stream. Call restart() next.
  virtual void set_traced(bool /*traced*/) {}

  // Drops all samples. After a spoiled launch, no sample counts until this is called.
  virtual void restart() = 0;
  // Slow, if it has to collect the trace.
  virtual Reading read() = 0;
};

// The launches in a graph, if each takes `wall_ns` by itself: as many as fill 2 ms, up to 100. That
// spreads the events' own cost thin, and leaves time for many samples.
inline int graph_batch(double wall_ns) {
  constexpr double replay_ns = 2e6;
  return static_cast<int>(std::clamp(replay_ns / wall_ns, 1.0, 100.0));
}

}  // namespace gpuhost::device
