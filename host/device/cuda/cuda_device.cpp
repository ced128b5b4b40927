#include "device/cuda/cuda_device.hpp"

#include <fmt/core.h>
#include <nvtx3/nvToolsExt.h>

#include <cmath>
#include <future>
#include <map>
#include <utility>

#include "core/statistics.hpp"
#include "device/counter_names.hpp"
#include "device/cuda/counters.hpp"
#include "device/cuda/gpu_memory.hpp"
#include "device/cuda/inventory.hpp"
#include "device/cuda/monitor.hpp"
#include "device/cuda/stopwatches.hpp"
#include "device/cuda/sustained_load.hpp"
#include "device/failure.hpp"

namespace gpuhost::device {
namespace {

class CudaDevice : public Device {
 public:
  CudaDevice(int ordinal, GpuAttributes attributes, ThreadPool& pool)
      : attributes_(std::move(attributes)),
        record_(describe_gpu(attributes_)),
        starting_monitor_(
            std::async(std::launch::async, [this] { return std::make_unique<Monitor>(record_); })),
        context_(ordinal),
        memory_(context_, attributes_, context_.utility_stream),
        pinned_(pool, attributes_),
        pageable_(pool),
        l2_(context_, record_, memory_),
        turnovers_(context_, attributes_, l2_) {
    // If CUPTI starts while NVML does, NVML's thread may end with a lock of the driver's held, and
    // the next cuInit in the process then waits for ever.
    starting_monitor_.wait();
  }

  const DeviceRecord& record() const override { return record_; }
  void* stream() const override { return context_.stream; }
  void wait() override { context_.wait(); }

  Memory& memory(std::uint32_t space) override {
    if (space == GPUHOST_SPACE_DEVICE) return memory_;
    return space == GPUHOST_SPACE_PINNED ? pinned_ : pageable_;
  }

  void prepare_cache(Cache cache, const std::vector<Region>& drawn,
                     const std::vector<Region>& buffers) override {
    l2_.prepare(memory_, cache, drawn, buffers);
  }

  std::unique_ptr<Stopwatch> stopwatch(Timer timer, Cache cache) override {
    if (timer == Timer::graph && cache != Cache::warm) {
      throw CaseFailure(
          Status::skipped,
          "the graph timer replays launches back to back, so it needs cache = \"warm\"");
    }
    if (trace() == nullptr && timer == Timer::trace) timer = Timer::events;
    const Timing& floor = time_empty_kernel(timer, cache);
    return make_stopwatch(timer, {context_, trace(), turnovers_, cache},
                          [this, &floor](Timing& timing) {
                            timing.floor_ns = floor.median_ns;
                            timing.floor_enqueue_ns = floor.enqueue_ns;
                            timing.tick_ns = tick_ns_ / timing.batch;
                          });
  }

  // Keeps the card busy until its clock is at its highest, or has stopped rising. One that was
  // higher a moment ago has been at its power cap, and comes back in steps a tenth of a second
  // apart.
  void warm_up() override {
    constexpr double near = 0.99, longest_ns = 1e9;
    const double start = now_ns(), steady_ns = std::exchange(warmed_up_, true) ? 250e6 : 25e6;
    double risen = start, highest = 0, mhz = 0;
    while ((mhz = clock_mhz()) < near * settled_mhz_) {
      if (near * mhz > highest) {
        highest = mhz;
        risen = now_ns();
      }
      if (now_ns() - risen > steady_ns || now_ns() - start > longest_ns) break;
      for (int i = 0; i < 10; ++i) l2_.flush(memory_);
    }
    settled_mhz_ = mhz < near * settled_mhz_ ? mhz : std::max(mhz, settled_mhz_);
  }

  // One reading can be off by a few percent, so a change must show in two of three.
  double clock_mhz() override {
    const double mhz = measure_mhz();
    const bool changed = std::fabs(mhz - last_mhz_) > 0.01 * mhz;
    return last_mhz_ = changed ? median({mhz, measure_mhz(), measure_mhz()}) : mhz;
  }

  SustainedLoad sustain(const Replay& replay, double launch_ns, double budget_ns) override {
    SustainedLoad load = run_sustained_load(context_, monitor(), replay, launch_ns, budget_ns);
    if (!monitor_)
      load.conditions.throttles_unknown = load.conditions.other_processes_unknown = true;
    if (std::isnan(load.windows.back().watts)) {
      warnings_.emplace_back("NVML does not count this GPU's energy, so only the time is given");
    }
    return load;
  }

  std::optional<Conditions> conditions() override {
    Conditions conditions;
    if (monitor() == nullptr) {
      conditions.throttles_unknown = conditions.other_processes_unknown = true;
      return conditions;
    }
    monitor_->read(conditions);
    if (conditions.throttles_unknown) {
      warnings_.emplace_back("NVML does not say whether this GPU is throttled");
    }
    if (conditions.other_processes_unknown) {
      warnings_.emplace_back("NVML does not say whether other processes are using this GPU");
    }
    return conditions;
  }

  std::vector<Metric> count(const LaunchSteps& steps,
                            const std::vector<std::string>& named) override {
    if (counters_refused_) return {};
    try {
      if (trace_) trace_->record(false);
      if (!counters_) {
        counters_ = std::make_unique<Counters>(context_, named);
        for (std::string& warning : missing_counter_warnings(counters_->unknown(), named)) {
          warnings_.push_back(std::move(warning));
        }
      }
      return counters_->read(steps);
    } catch (const Unavailable& reason) {
      counters_refused_ = true;
      warnings_.push_back(fmt::format("timing goes on without counters: {}", reason.what()));
      return {};
    }
  }

  void profile(const Action& launch) override {
    context_.cu.cuProfilerStart();
    nvtxRangePushA("gpuhost");
    launch();
    wait();
    nvtxRangePop();
    context_.cu.cuProfilerStop();
  }

  // The trace sees every byte. The card's free memory moves in steps, and with other processes.
  std::int64_t allocated_bytes() override {
    wait();
    if (trace() != nullptr) return trace_->allocated_bytes();
    return -static_cast<std::int64_t>(memory_.available_bytes());
  }

  std::string settings() override { return context_.settings(); }

  void stop_tracing() override {
    if (!trace_) return;
    trace_->stop();
    trace_.reset();
    tried_trace_ = false;
  }

  std::vector<std::string> take_warnings() override { return std::exchange(warnings_, {}); }

 private:
  // Started at first need, since CUPTI and an outside profiler or sanitizer exclude each other.
  Trace* trace() {
    if (!std::exchange(tried_trace_, true)) {
      try {
        trace_ = std::make_unique<Trace>(context_);
      } catch (const Unavailable& reason) {
        warnings_.push_back(fmt::format(
            "CUPTI is unavailable ({}), so events stand in for the trace and read a few "
            "microseconds high; GPUHOST_CUPTI can name another copy of the library",
            reason.what()));
      }
    }
    return trace_.get();
  }

  // Null if there is no NVML.
  const Monitor* monitor() {
    try {
      if (starting_monitor_.valid()) monitor_ = starting_monitor_.get();
    } catch (const Unavailable& reason) {
      warnings_.push_back(
          fmt::format("throttling and other processes cannot be seen: {}", reason.what()));
    }
    return monitor_.get();
  }

  double measure_mhz() {
    context_.launch(context_.clock, context_.utility_stream, 1, 1, context_.mailbox,
                    std::uint64_t{20000});
    wait();
    const volatile Mailbox& reading = *context_.mailbox;
    tick_ns_ = static_cast<double>(reading.tick_ns);
    return std::round(1e3 * static_cast<double>(reading.cycles) /
                      static_cast<double>(reading.nanoseconds));
  }

  const Timing& time_empty_kernel(Timer timer, Cache cache) {
    Timing& floor = floors_[{timer, cache}];
    if (floor.median_ns != 0) return floor;
    warm_up();
    const LaunchSteps steps{
        .prepare =
            [&] {
              prepare_cache(cache, {}, {});
              wait();
            },
        .launch = [&] { context_.launch(context_.empty, context_.stream, 1, 1); },
        .digest = [] {},
        .check = [] { return true; },
        .digest_outputs = [] { return std::uint64_t{0}; },
        .count_launches = [](int) {}};
    const auto stopwatch =
        make_stopwatch(timer, {context_, trace(), turnovers_, cache}, [](Timing&) {});
    stopwatch->warm_launch(steps.launch);
    stopwatch->check_applicable(steps, stopwatch->warm_launch(steps.launch));
    for (int taken = 0; taken < 15; ++taken) {
      steps.prepare();
      if (stopwatch->time(steps)) continue;
      stopwatch->restart();
      taken = -1;
    }
    Outcome outcome{.time = Timing{.median_ns = median(stopwatch->samples())}};
    stopwatch->describe(outcome);
    return floor = *outcome.time;
  }

  GpuAttributes attributes_;
  DeviceRecord record_;
  std::future<std::unique_ptr<Monitor>> starting_monitor_;  // while the context is made
  Context context_;
  GpuMemory memory_;
  PinnedMemory pinned_;
  HostMemory pageable_;
  L2Cache l2_;
  Turnovers turnovers_;
  std::unique_ptr<Monitor> monitor_;
  std::unique_ptr<Trace> trace_;
  std::unique_ptr<Counters> counters_;
  bool tried_trace_ = false, counters_refused_ = false, warmed_up_ = false;
  std::map<std::pair<Timer, Cache>, Timing> floors_;
  double settled_mhz_ = record_.sm_mhz, last_mhz_ = 0, tick_ns_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace

std::unique_ptr<Device> open_gpu(int ordinal, ThreadPool& pool) {
  GpuAttributes attributes = read_attributes(ordinal);
  if (attributes.record.compute_capability < 75) {
    throw CaseFailure(Status::skipped,
                      attributes.record.name + " is too old: gpuhost needs compute capability 7.5");
  }
  return std::make_unique<CudaDevice>(ordinal, std::move(attributes), pool);
}

}  // namespace gpuhost::device
