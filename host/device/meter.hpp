// All that measures a device: its instruments, its clock and its state. What a device lacks does
// nothing. Failures are thrown as CaseFailure.
#pragma once

#include <string>

#include "device/load_windows.hpp"
#include "device/stopwatch.hpp"

namespace gpuhost::device {

struct SustainedLoad {
  std::vector<LoadWindow> windows;
  bool settled = false;
  bool starved = false;       // the device waited for the host, which queued launches too slowly
  bool is_below_cap = false;  // of power, so it ended early, as its plan asked
  Conditions conditions;      // near its end, but for the clocks
};

// Wants one launch after another until time and power have settled.
class LoadInstrument : public Instrument {
 public:
  virtual SustainedLoad result() const = 0;
};

// A card can count only a few things at once, so a reading takes several launches.
class CounterInstrument : public Instrument {
 public:
  // Before each launch is prepared. False once no more are needed.
  virtual bool begin_pass() = 0;
  virtual std::vector<Metric> values() = 0;
};

// Calls that follow one another with no check between them.
struct CallRound {
  int steps = 1;                // each is timed apart, and holds one call or more
  std::vector<Write> restores;  // copies between one step and the next, which are not timed
  double patience_ns = 0;       // of the gate, or 0 for none
  bool watches_memory = false;
};

struct CallRoundReading {
  std::optional<double> device_ns;  // of all its calls, if the gate held them
  double tail_ns = 0;               // from the last call's return until the device was idle
  double wall_ns = 0;               // from the first call until then
  // The most that was allocated at once, beyond what it found. Absent unless watched and known.
  std::optional<std::uint64_t> peak_bytes;
};

// Times rounds of calls. Nothing is traced while it lasts.
class CallTimer : public Instrument {
 public:
  virtual void plan(CallRound round) = 0;
  virtual CallRoundReading read() = 0;
  // What the tracer, even while it is off, adds to the host's time for one launch.
  virtual double tracer_ns(std::int64_t operations) const = 0;
};

class Meter {
 public:
  virtual ~Meter() = default;

  // Skips the case if the combination makes no sense here.
  virtual std::unique_ptr<Stopwatch> stopwatch(Timer timer, Cache cache) = 0;
  virtual std::unique_ptr<CallTimer> call_timer() { return nullptr; }
  // Each call takes about `call_ns`, and makes `batch` launches.
  virtual std::unique_ptr<LoadInstrument> sustained_load(double /*call_ns*/, int /*batch*/,
                                                         LoadPlan /*plan*/) {
    return nullptr;
  }
  // The standard hardware counters, and the `named` ones.
  virtual std::unique_ptr<CounterInstrument> counters(const std::vector<std::string>& /*named*/) {
    return nullptr;
  }
  // Marks a launch for an outside profiler.
  virtual std::unique_ptr<Instrument> profiler_range() { return nullptr; }

  // From now on, an Activity says how much of it is in kernels that no library launched.
  virtual void note_callers() {}

  // Brings the clock up, before sampling.
  virtual void warm_up() {}
  // Measured now, on the idle device.
  virtual double clock_mhz() { return 0; }
  // All but the clocks.
  virtual std::optional<Conditions> conditions() { return std::nullopt; }
  // A total that grows by what the plugin leaks.
  virtual std::int64_t allocated_bytes() = 0;

  // Lets go of the profiling interface, which has one user at a time, until it is next needed.
  virtual void stop_tracing() {}
  // Leaves it alone until stop_tracing(), since a profiler in this process is using it.
  virtual void leave_tracing_to_others() {}
  // What the user should know about features that are missing, each said once.
  virtual std::vector<std::string> take_warnings() { return {}; }
};

}  // namespace gpuhost::device
