// The figures that a plugin reports during a case, and their medians.
#pragma once

#include <string>
#include <vector>

#include "results/outcome.hpp"

namespace gpuhost::worker {

class PluginMetrics {
 public:
  // A name's first value settles its unit and its kind. Throws CaseFailure for too many names.
  void add(const std::string& name, double value, const std::string& unit, bool per_second);

  // Rates need the launch's `median_ns`, and are left out if it is 0.
  std::vector<Metric> medians(double median_ns) const;

 private:
  struct Series {
    std::string name, unit;
    bool per_second = false;
    std::vector<double> values;
  };

  std::vector<Series> series_;
};

}  // namespace gpuhost::worker
