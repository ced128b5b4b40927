#include "device/cpu/cpu_meter.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>

#include "core/statistics.hpp"
#include "device/failure.hpp"

namespace gpuhost::device {
namespace {

// Adds the time from begin() to end() to a list.
class Clocking : public Instrument {
 public:
  explicit Clocking(std::vector<double>& times_ns) : times_ns_(times_ns) {}

  void begin() override { start_ = std::chrono::steady_clock::now(); }
  void end() override {
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start_;
    times_ns_.push_back(took.count());
  }

 private:
  std::vector<double>& times_ns_;
  std::chrono::steady_clock::time_point start_;
};

// The clock cannot tell apart what differs by less than it takes to read.
double clock_tick_ns() {
  std::vector<double> times_ns;
  Clocking nothing(times_ns);
  for (int i = 0; i < 16; ++i) {
    nothing.begin();
    nothing.end();
  }
  return std::clamp(std::ranges::min(times_ns), 1.0, 1e3);
}

class ClockStopwatch : public Stopwatch {
 public:
  std::unique_ptr<Instrument> rehearsal() override {
    return std::make_unique<Clocking>(rehearsals_ns_);
  }
  void begin() override { clocking_.begin(); }
  void end() override { clocking_.end(); }
  void restart() override { samples_ns_.clear(); }

  Reading read() override {
    const double tick_ns = clock_tick_ns();
    return {.time = {.samples_ns = samples_ns_,
                     .tick_ns = tick_ns,
                     .floor_ns = tick_ns,
                     .enqueue_ns = samples_ns_.empty() ? 0 : median(samples_ns_),
                     .wall_ns = rehearsals_ns_.back(),
                     .first_enqueue_ns = rehearsals_ns_.front(),
                     .first_wall_ns = rehearsals_ns_.front()},
            .timer = Timer::clock};
  }

 private:
  std::vector<double> samples_ns_, rehearsals_ns_;
  Clocking clocking_{samples_ns_};
};

}  // namespace

std::unique_ptr<Stopwatch> CpuMeter::stopwatch(Timer timer, Cache /*cache*/) {
  if (timer == Timer::trace) return std::make_unique<ClockStopwatch>();
  throw CaseFailure(
      Status::skipped,
      fmt::format("the {} timer is for GPUs, and this variant runs on the CPU", name_of(timer)));
}

// A thread's arena and its cache of freed blocks count as in use, and grow as threads come to get
// work. So all share one arena, and the pool's threads end before the count.
std::int64_t CpuMeter::allocated_bytes() {
  mallopt(M_ARENA_MAX, 1);
  pool_.stop();
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

}  // namespace gpuhost::device
