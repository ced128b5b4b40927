// The events timer, which is the graph timer too when what it times is a graph.
#include <cmath>
#include <thread>
#include <utility>

#include "device/cuda/events.hpp"
#include "device/cuda/gpu_stopwatch.hpp"

namespace gpuhost::device {
namespace {

class EventStopwatch : public GpuStopwatch {
 public:
  using GpuStopwatch::GpuStopwatch;

  std::unique_ptr<StreamTest> stream_test(const std::vector<MemoryRegion>& results,
                                          bool collected) override {
    // With no trace, nothing can tell whether returned results were made on another stream.
    if (collected && trace_ == nullptr) {
      timer_ = Timer::wall;
      gated_ = in_one_stream_ = false;
      return nullptr;
    }
    return std::make_unique<HeldLaunch>(*this, results);
  }

  void set_batch(std::optional<int> launches) override { batch_ = launches; }

  void begin() override {
    shut_gate();
    events_.start();
    called_at_ns_ = now_ns();
  }

  void end() override {
    if (!batch_) enqueues_.push_back(now_ns() - called_at_ns_);
    events_.stop();
    pass_gate();
    context_.wait();
    wall_ns_ = now_ns() - called_at_ns_;
  }

  bool close() override {
    const double ns = timer_ == Timer::wall ? wall_ns_ : events_.elapsed_ns();
    samples_.push_back(std::round(ns / batch_.value_or(1)));
    return !spoiled_;
  }

 private:
  // Holds a launch behind the gate for over twice as long as it takes. Results that change
  // meanwhile, or after the stream ends, give away work on another stream. The trace, if there is
  // one, also shows such work when it changes no result.
  class HeldLaunch : public StreamTest {
   public:
    HeldLaunch(EventStopwatch& stopwatch, std::vector<MemoryRegion> results)
        : stopwatch_(stopwatch),
          context_(stopwatch.context_),
          results_(std::move(results)),
          pause_ns_(2 * stopwatch.rehearsals_.back().wall_ns + 200e3) {}

    void begin() override {
      untouched_ = digest();
      held_.emplace(context_, gate_patience_ns + pause_ns_);
    }

    void end() override {
      context_.mark_end();
      std::this_thread::sleep_for(std::chrono::duration<double, std::nano>(pause_ns_));
      const bool ran_early = digest() != untouched_;
      held_->release();
      require(context_.cu.cuStreamSynchronize(context_.stream));
      const std::uint64_t at_stream_end = digest();
      context_.wait();
      stopwatch_.gated_ = held_->held();
      held_.reset();
      stayed_ = !(stopwatch_.gated_ && ran_early) && digest() == at_stream_end;
      if (stopwatch_.trace_ == nullptr) return;
      context_.mark_close();
      const TracedLaunch launch = stopwatch_.last_launch();
      stayed_ = stayed_ && launch.stayed_in_stream();
      stopwatch_.activity_ = stopwatch_.activity_of(launch);
      stopwatch_.trace_->record(false);  // tracing would add to what the events read
    }

    bool stayed_in_stream() const override { return stayed_; }

   private:
    std::uint64_t digest() const {
      std::uint64_t all = 0;
      for (const std::uint64_t one : digests_of(results_)) all = scramble(all, one);
      return all;
    }

    EventStopwatch& stopwatch_;
    const Context& context_;
    std::vector<MemoryRegion> results_;
    double pause_ns_;
    std::optional<Gate> held_;
    std::uint64_t untouched_ = 0;
    bool stayed_ = true;
  };

  EventPair events_{context_};
  double called_at_ns_ = 0, wall_ns_ = 0;
};

}  // namespace

std::unique_ptr<Stopwatch> make_event_stopwatch(Timer timer, const Context& context, Trace* trace,
                                                const TimerFloor& floor) {
  return std::make_unique<EventStopwatch>(timer, context, trace, floor);
}

}  // namespace gpuhost::device
