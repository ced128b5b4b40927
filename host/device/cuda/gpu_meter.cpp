#include "device/cuda/gpu_meter.hpp"

#include <fmt/core.h>
#include <nvtx3/nvToolsExt.h>

#include <cmath>

#include "core/statistics.hpp"
#include "device/cuda/call_timer.hpp"
#include "device/cuda/graph.hpp"
#include "device/cuda/sustained_load.hpp"
#include "device/failure.hpp"

namespace gpuhost::device {
namespace {

class ProfilerRange : public Instrument {
 public:
  explicit ProfilerRange(const Context& context) : context_(context) {}

  void begin() override {
    context_.cu.cuProfilerStart();
    nvtxRangePushA("gpuhost");
  }

  void end() override {
    context_.wait();
    nvtxRangePop();
    context_.cu.cuProfilerStop();
  }

 private:
  const Context& context_;
};

}  // namespace

GpuMeter::GpuMeter(const Context& context, const DeviceRecord& gpu, Memory& memory,
                   const L2Cache& l2, Turnovers& turnovers,
                   std::future<std::unique_ptr<Monitor>> monitor)
    : context_(context),
      memory_(memory),
      l2_(l2),
      turnovers_(turnovers),
      starting_monitor_(std::move(monitor)),
      settled_mhz_(gpu.sm_mhz) {
  // If CUPTI starts while NVML does, NVML's thread may end with a lock of the driver's held, and
  // the next cuInit in the process then waits for ever.
  starting_monitor_.wait();
}

std::unique_ptr<Stopwatch> GpuMeter::stopwatch(Timer timer, Cache cache) {
  if (timer == Timer::graph && cache != Cache::warm) {
    throw CaseFailure(
        Status::skipped,
        "the graph timer replays launches back to back, so it needs cache = \"warm\"");
  }
  if (trace() == nullptr && timer == Timer::trace) timer = Timer::events;
  if (!event_overheads_) {
    if (trace_) trace_->record(false);
    warm_up();
    event_overheads_ = measure_event_overheads(context_);
  }
  if (!floors_.contains({timer, cache})) floors_[{timer, cache}] = time_empty_kernel(timer, cache);
  return make_stopwatch(timer, floors_[{timer, cache}]);
}

std::unique_ptr<Stopwatch> GpuMeter::make_stopwatch(Timer timer, const TimerFloor& floor) {
  return timer == Timer::trace
             ? make_trace_stopwatch(context_, *trace(), turnovers_, floor, *event_overheads_)
             : make_event_stopwatch(timer, context_, trace(), floor);
}

// As a case's launches are timed, but with nothing to check.
TimerFloor GpuMeter::time_empty_kernel(Timer timer, Cache cache) {
  warm_up();
  const auto stopwatch = make_stopwatch(timer, {});
  const auto launch = [this] { context_.launch(context_.empty, context_.stream, 1, 1); };
  std::optional<CudaGraph> graph;
  const auto watch = [&](Instrument& instrument) {
    l2_.prepare(memory_, {cache});
    context_.wait();
    instrument.begin();
    graph ? graph->launch() : launch();
    instrument.end();
    return instrument.close();
  };
  for (int i = 0; i < 2; ++i) watch(*stopwatch->rehearsal());
  if (const auto test = stopwatch->stream_test({}, false)) watch(*test);
  if (timer == Timer::graph) {
    const int batch = graph_batch(stopwatch->read().time.wall_ns);
    graph.emplace(context_).begin_capture();
    for (int i = 0; i < batch; ++i) launch();
    if (const std::string refusal = graph->end_capture(); !refusal.empty())
      throw CaseFailure(Status::skipped, "no graph can be captured here: " + refusal);
    stopwatch->set_batch(batch);
  }
  for (int taken = 0; taken < 15;) {
    taken = watch(*stopwatch) ? taken + 1 : 0;
    if (taken == 0) stopwatch->restart();
  }
  const Timing time = stopwatch->read().time;
  return {median(time.samples_ns), time.enqueue_ns};
}

std::unique_ptr<CallTimer> GpuMeter::call_timer() {
  return make_call_timer(context_, trace_.get(), event_overheads_.value_or(EventOverheads{}),
                         tracer_ns_.value_or(0));
}

std::unique_ptr<LoadInstrument> GpuMeter::sustained_load(double call_ns, int batch, LoadPlan plan) {
  return make_sustained_load(context_, monitor(), call_ns, batch, plan, warnings_);
}

std::unique_ptr<CounterInstrument> GpuMeter::counters(const std::vector<std::string>& named) {
  return counters_.instrument(trace_.get(), named);
}

std::unique_ptr<Instrument> GpuMeter::profiler_range() {
  return std::make_unique<ProfilerRange>(context_);
}

void GpuMeter::note_callers() {
  if (trace() != nullptr) trace_->driver_calls().note_callers();
}

// Keeps the card busy until its measured clock is within 1% of where it last settled, at first its
// highest; or has stopped rising; or for a second at most. The first call waits 25 ms for a rise.
// Later, a low clock means that the card has been at its power cap, from which it comes back in
// steps a tenth of a second apart, so the wait is 250 ms.
void GpuMeter::warm_up() {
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
double GpuMeter::clock_mhz() {
  const double mhz = measure_mhz();
  const bool changed = std::fabs(mhz - last_mhz_) > 0.01 * mhz;
  return last_mhz_ = changed ? median({mhz, measure_mhz(), measure_mhz()}) : mhz;
}

std::optional<Conditions> GpuMeter::conditions() {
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

// The trace sees every allocation. Without it there is only the card's free memory, which moves in
// steps, and with other processes.
std::int64_t GpuMeter::allocated_bytes() {
  context_.wait();
  if (trace() != nullptr) return trace_->allocated_bytes();
  return -static_cast<std::int64_t>(memory_.available_bytes());
}

void GpuMeter::stop_tracing() {
  tried_trace_ = false;
  if (!trace_) return;
  trace_->stop();
  trace_.reset();
}

void GpuMeter::leave_tracing_to_others() {
  tried_trace_ = true;
  warn_of_no_trace("a profiler is recording");
}

// Started at first need, since CUPTI and an outside profiler or sanitizer exclude each other.
Trace* GpuMeter::trace() {
  if (std::exchange(tried_trace_, true)) return trace_.get();
  try {
    const double before_ns = tracer_ns_ ? 0 : measure_enqueue_ns(context_);
    trace_ = std::make_unique<Trace>(context_);
    trace_->record(false);
    if (!tracer_ns_) tracer_ns_ = std::max(0.0, measure_enqueue_ns(context_) - before_ns);
  } catch (const Unavailable& reason) {
    warn_of_no_trace(fmt::format("{}; GPUHOST_CUPTI can name another copy", reason.what()));
  }
  return trace_.get();
}

void GpuMeter::warn_of_no_trace(const std::string& reason) {
  warnings_.push_back(fmt::format(
      "CUPTI is unavailable ({}), so events or the host's clock stand in for the trace, and read "
      "higher",
      reason));
}

// Null if there is no NVML.
const Monitor* GpuMeter::monitor() {
  try {
    if (starting_monitor_.valid()) monitor_ = starting_monitor_.get();
  } catch (const Unavailable& reason) {
    warnings_.push_back(
        fmt::format("throttling and other processes cannot be seen: {}", reason.what()));
  }
  return monitor_.get();
}

// Counts cycles over 20 µs on the device itself, which needs no NVML.
double GpuMeter::measure_mhz() {
  context_.launch(context_.clock, context_.utility_stream, 1, 1, context_.mailbox,
                  std::uint64_t{20000});
  context_.wait();
  const volatile Mailbox& reading = *context_.mailbox;
  return std::round(1e3 * static_cast<double>(reading.cycles) /
                    static_cast<double>(reading.nanoseconds));
}

}  // namespace gpuhost::device
