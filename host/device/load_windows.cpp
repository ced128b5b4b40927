#include "device/load_windows.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

namespace gpuhost::device {
namespace {

// At its power cap a card's clock swings with a period of about a second, which a window averages.
// It is a little under ten steps, so that the tenth ends it.
constexpr double window_ns = 0.95e9;
// A brief load's first window, which outlasts the time that a card can spend above its cap.
constexpr double brief_rise_ns = 0.35e9;
// A load has settled when so many windows in a row agree to these shares. After the most, it is
// given up, and marked as unsettled.
constexpr std::size_t agreeing_windows = 3, most_windows = 12;
constexpr double steady_time = 0.01, steady_power = 0.02;

// The least-squares slope, since a step may be noticed some milliseconds late.
double watts_of(const std::vector<EnergyStep>& steps) {
  double mean_ns = 0, covariance = 0, variance = 0;
  for (const EnergyStep& step : steps) mean_ns += step.at_ns / static_cast<double>(steps.size());
  for (const EnergyStep& step : steps) {
    const double seconds = (step.at_ns - mean_ns) / 1e9;
    covariance += seconds * (step.joules - steps[0].joules);
    variance += seconds * seconds;
  }
  return covariance / variance;
}

// What is unknown does not disagree.
template <class Figure>
bool agree(std::span<const LoadWindow> windows, Figure figure, double share) {
  double least = INFINITY, most = 0;
  for (const LoadWindow& window : windows) {
    least = std::fmin(least, std::invoke(figure, window));
    most = std::fmax(most, std::invoke(figure, window));
  }
  return most <= (1 + share) * least;
}

}  // namespace

void LoadWindows::add_launches(std::int64_t launches, double busy_ns) {
  if (steps_.empty()) return;
  open_.launches += launches;
  open_.busy_ns += busy_ns;
}

void LoadWindows::add_step(const EnergyStep& step) {
  steps_.push_back(step);
  const double length_ns = plan_.is_brief && !has_risen() ? brief_rise_ns : window_ns;
  if (open_.launches == 0 || step.at_ns - steps_[0].at_ns < length_ns) return;
  open_.watts = watts_of(steps_);
  for (const EnergyStep& one : steps_)
    open_.sm_mhz += one.sm_mhz / static_cast<double>(steps_.size());
  closed_.push_back(open_);
  open_ = {};
  steps_ = {step};

  // The first window holds the rise from idle, and never counts.
  if (plan_.is_brief && closed_.size() > 1) first_measured_ = 1;
  if (has_settled() || closed_.size() <= agreeing_windows) return;
  const auto last = std::span(closed_).last(agreeing_windows);
  if (agree(last, &LoadWindow::launch_ns, steady_time) &&
      agree(last, &LoadWindow::watts, steady_power)) {
    first_measured_ = closed_.size() - agreeing_windows;
  }
}

bool LoadWindows::is_done() const {
  if (!has_settled()) return closed_.size() >= most_windows;
  double measured_ns = 0;
  for (const LoadWindow& window : measured()) measured_ns += window.busy_ns;
  return measured_ns >= plan_.budget_ns;
}

std::vector<LoadWindow> LoadWindows::measured() const {
  const std::size_t count =
      has_settled() ? closed_.size() - first_measured_ : std::min(closed_.size(), agreeing_windows);
  return {closed_.end() - static_cast<std::ptrdiff_t>(count), closed_.end()};
}

}  // namespace gpuhost::device
