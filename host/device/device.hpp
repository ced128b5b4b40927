// The CPU and a CUDA GPU behind one interface. Failures are thrown as CaseFailure.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/load_windows.hpp"
#include "device/memory.hpp"
#include "results/record.hpp"

namespace gpuhost::device {

class ThreadPool;

using Action = std::function<void()>;

inline double now_ns() {
  const auto since_boot = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::nano>(since_boot).count();
}

// How a GPU goes from one launch to the next with no trip to the host. If the launch has left the
// digests of one that was verified, it makes the next one's writes. If not, it changes nothing.
struct Turnover {
  std::vector<Region> digested;
  std::vector<std::uint64_t> verified;  // a digest for each
  std::vector<Write> writes;
  std::vector<Region> drawn, buffers;  // for Device::prepare_cache
};

// The steps of one launch of a case. The device is idle after prepare, and must be before digest.
struct LaunchSteps {
  Action prepare;
  Action launch;
  Action digest;  // work that has not ended by now is no part of the results
  // Calls digest if that is still due. False if this launch proved nothing, but the next will.
  std::function<bool()> check;
  std::function<std::uint64_t()> digest_outputs;  // at any time, and with no effect
  // Adds to the count of launches, for those that a graph captures or replays.
  std::function<void(int)> count_launches;
  // After prepare: the turnover that may follow this launch, unless the host must see each one.
  std::function<std::optional<Turnover>()> plan_turnover;
  Action turned_over;      // in place of digest, check and the next prepare
  bool repeatable = true;  // whether launches may follow one another with no prepare between
  bool collects = false;   // whether results reach the outputs only in digest
};

// What a host clock makes of a launch.
struct HostTimes {
  double enqueue_ns = 0;
  double wall_ns = 0;
};

// Queues some launches, and may be called again at once.
struct Replay {
  Action enqueue;
  int launches = 1;
};

struct SustainedLoad {
  std::vector<LoadWindow> windows;
  bool settled = false;
  bool starved =
      false;  // the device waited for the host, which could not queue launches fast enough
  Conditions conditions;  // near its end, but for the clocks
};

enum class Sample {
  spoiled,  // restart
  digested,
  turned_over,
};

// Times the launches of one case. The device is idle before and after each call, but for the cache
// work that follows a turnover.
class Stopwatch {
 public:
  virtual ~Stopwatch() = default;

  // An untimed launch, with no gate.
  virtual HostTimes warm_launch(const Action& launch) = 0;
  // Skips the case if this timer would misread it. It may make checked launches.
  virtual void check_applicable(const LaunchSteps& /*steps*/, const HostTimes& /*typical*/) {}
  // Takes one sample, and digests it. False if it was spoiled: restart.
  virtual bool time(const LaunchSteps& steps) = 0;
  // The same, with a turnover in place of the digest if one can be made. Another sample must
  // follow.
  virtual Sample time_in_series(const LaunchSteps& steps) {
    return time(steps) ? Sample::digested : Sample::spoiled;
  }
  // Drops all samples.
  virtual void restart() = 0;
  // From now on each sample is one ordinary launch, which is so already for most timers.
  virtual void unbatch() {}
  // How this timer would launch back to back. It is good until unbatch().
  virtual Replay replay(const LaunchSteps& steps) { return {steps.launch}; }
  // Whether a sample taken now can be compared with those in `timing`.
  virtual bool reads_like(const Timing& /*timing*/) const { return true; }
  // All samples so far. It may be slow.
  virtual const std::vector<double>& samples() = 0;
  // Adds what it knows to outcome.time, which is present, and to the rest of the outcome.
  virtual void describe(Outcome& outcome) = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceRecord& record() const = 0;
  virtual void* stream() const = 0;
  // `space` is a GPUHOST_SPACE_* constant.
  virtual Memory& memory(std::uint32_t space) = 0;
  virtual void wait() = 0;

  // First sends the inputs that were just `drawn` on to memory, so that no launch pays for that.
  // `buffers` are those that the case borrowed in the device's own memory.
  virtual void prepare_cache(Cache cache, const std::vector<Region>& drawn,
                             const std::vector<Region>& buffers) = 0;
  // Skips the case if the combination makes no sense here.
  virtual std::unique_ptr<Stopwatch> stopwatch(Timer timer, Cache cache) = 0;

  // Brings the clock up, before sampling.
  virtual void warm_up() {}
  // Measured now, on the idle device; 0 on the CPU.
  virtual double clock_mhz() { return 0; }
  // All but the clocks.
  virtual std::optional<Conditions> conditions() { return std::nullopt; }
  // Launches back to back until time and power have settled. Each takes about `launch_ns`.
  virtual SustainedLoad sustain(const Replay& /*replay*/, double /*launch_ns*/,
                                double /*budget_ns*/) {
    return {};
  }

  // The standard hardware counters and the `named` ones, read in launches of their own.
  virtual std::vector<Metric> count(const LaunchSteps& /*steps*/,
                                    const std::vector<std::string>& /*named*/) {
    return {};
  }
  // Runs `launch` to its end, marked for an outside profiler.
  virtual void profile(const Action& launch) { launch(); }
  // A total that grows by what the plugin leaks.
  virtual std::int64_t allocated_bytes() = 0;

  // The settings that a plugin can change, and that outlast its case. Only good for comparing.
  virtual std::string settings() { return {}; }

  // Lets go of the profiling interface, which has one user at a time, until it is next needed.
  virtual void stop_tracing() {}

  // What the user should know about features that are missing, each said once.
  virtual std::vector<std::string> take_warnings() { return {}; }
};

struct Inventory {
  std::vector<DeviceRecord> devices;  // the CPU, then each visible GPU
  std::string driver;
  std::string why_no_gpu;
};

Inventory list_devices(bool with_gpus);

// The CUDA toolkit that this host was built with; empty if there was none.
std::string toolkit_version();

// `id` is a DeviceRecord::id.
std::unique_ptr<Device> open_device(const std::string& id, ThreadPool& pool);

}  // namespace gpuhost::device
