#include "worker/plugin/plugin_metrics.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/statistics.hpp"
#include "device/failure.hpp"

namespace gpuhost::worker {

void PluginMetrics::add(const std::string& name, double value, const std::string& unit,
                        bool per_second) {
  constexpr std::size_t most_metrics = 64;
  auto series = std::ranges::find(series_, name, &Series::name);
  if (series == series_.end()) {
    if (series_.size() == most_metrics) {
      throw device::CaseFailure(Status::error,
                                fmt::format("it has more than {} metrics", most_metrics));
    }
    series = series_.insert(series, {name, unit, per_second});
  }
  series->values.push_back(value);
}

std::vector<Metric> PluginMetrics::medians(double median_ns) const {
  std::vector<Metric> metrics;
  for (const Series& series : series_) {
    if (series.per_second && median_ns == 0) continue;
    const double scale = series.per_second ? 1e9 / median_ns : 1;
    metrics.push_back({series.name, median(series.values) * scale, series.unit});
  }
  return metrics;
}

}  // namespace gpuhost::worker
