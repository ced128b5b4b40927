// Cuts a run of back-to-back launches into windows of a second, and says when they have settled.
// Windows end at steps of NVML's energy counter, so that each has both its launches' mean time and
// the counter's slope. There is no CUDA here, so that it can be tested without a GPU.
#pragma once

#include <cstdint>
#include <vector>

namespace gpuhost::device {

// A moment at which the card's energy counter moved, which it does about ten times a second.
struct EnergyStep {
  double at_ns = 0;
  double joules = 0;  // NaN if the card has no counter, and the step is only a tick of time
  double sm_mhz = 0;
};

// From one step to another.
struct LoadWindow {
  std::int64_t launches = 0;
  double busy_ns = 0;  // that those took
  double watts = 0;    // NaN if unknown
  double sm_mhz = 0;

  double launch_ns() const { return busy_ns / static_cast<double>(launches); }
};

struct LoadPlan {
  // It is measured for this long once it has settled, and for three windows at least.
  double budget_ns = 0;
  bool is_brief = false;         // instead, one window follows a short rise
  bool needs_power_cap = false;  // it ends after that rise, unless the card is at its cap
};

class LoadWindows {
 public:
  explicit LoadWindows(LoadPlan plan) : plan_(plan) {}

  // In the order in which they ended.
  void add_launches(std::int64_t launches, double busy_ns);
  void add_step(const EnergyStep& step);

  // Whether enough has been measured, or the wait for the load to settle is over.
  bool is_done() const;
  bool has_risen() const { return !closed_.empty(); }
  bool has_settled() const { return first_measured_ != 0; }
  // Those since it settled; or else the last three.
  std::vector<LoadWindow> measured() const;

 private:
  LoadPlan plan_;
  LoadWindow open_;
  std::vector<EnergyStep> steps_;  // of the open window
  std::vector<LoadWindow> closed_;
  std::size_t first_measured_ = 0;
};

}  // namespace gpuhost::device
