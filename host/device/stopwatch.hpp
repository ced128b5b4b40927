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

  // These two are of all the launches that it has read. Tracing slows one of many operations or
  // warps.
  virtual bool stays_in_stream() const { return true; }
  virtual bool needs_untraced_samples() const { return false; }
  // Untraced samples see only the plugin's stream. Call restart() next.
  virtual void set_traced(bool /*traced*/) {}

  // Drops all samples. One that must not count spoils the others, until this is called.
  virtual void restart() = 0;
  // It may be slow.
  virtual Reading read() = 0;
};

// The launches in a graph, if each takes `wall_ns` by itself.
inline int graph_batch(double wall_ns) {
  constexpr double replay_ns = 2e6;
  return static_cast<int>(std::clamp(replay_ns / wall_ns, 1.0, 100.0));
}

}  // namespace gpuhost::device
