#include "device/counter_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuhost::device {
namespace {

bool is_rate(std::string_view metric) {
  return metric.find(".pct_of_") != std::string_view::npos ||
         metric.find(".per_") != std::string_view::npos;
}

}  // namespace

bool depends_on_time(std::string_view metric) {
  return is_rate(metric) || metric.find("_elapsed") != std::string_view::npos ||
         metric.starts_with("gpu__time_");
}

double over_kernels(std::string_view metric, const std::vector<KernelReading>& kernels) {
  double sum = 0, weighted = 0, nanoseconds = 0;
  for (const KernelReading& kernel : kernels) {
    sum += kernel.value;
    weighted += kernel.value * kernel.nanoseconds;
    nanoseconds += kernel.nanoseconds;
  }
  return kernels.empty() ? NAN : is_rate(metric) ? weighted / nanoseconds : sum;
}

std::vector<std::string> missing_counter_warnings(const std::vector<std::string>& missing,
                                                  const std::vector<std::string>& named) {
  const auto lacks = [&](const char* metric) {
    return metric != nullptr && std::ranges::count(missing, metric) != 0;
  };
  std::vector<std::string> warnings;
  for (const StandardCounter& counter : standard_counters) {
    if (!lacks(counter.metric) && !lacks(counter.divisor)) continue;
    warnings.push_back(fmt::format("this GPU cannot count {}, so it is left out", counter.name));
  }
  for (const std::string& name : named) {
    if (!lacks(name.c_str())) continue;
    const bool has_suffix = name.find('.') != std::string::npos;
    warnings.push_back(fmt::format("this GPU has no counter \"{}\"; {}", name,
                                   has_suffix
                                       ? "`ncu --query-metrics` lists those that it has"
                                       : "give a full name, with a suffix such as .sum or .avg"));
  }
  return warnings;
}

}  // namespace gpuhost::device
