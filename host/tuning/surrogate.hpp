// Predicts how good a configuration is from those that have been measured: a Gaussian process
// (Rasmussen and Williams, 2006, algorithm 2.1), whose Cholesky factor grows a row at a time.
#pragma once

#include <vector>

#include "tuning/space.hpp"

namespace gpuhost::tuning {

class Surrogate {
 public:
  // A configuration to predict, with the work that has been done for it so far.
  struct Query {
    Configuration configuration;
    std::vector<float> projection;  // its covariances with the points, through the inverse factor
  };
  struct Prediction {
    double mean, deviation;  // 0 and 1 where nothing is known
  };

  explicit Surrogate(const std::vector<Tunable>& tunables);

  void add_point(Query query);
  // A standardized score for each point, in their order. One that is still being measured has
  // none, and is believed to be as the points before it predict (Ginsbourger et al., 2010).
  void fit(const std::vector<std::optional<double>>& scores);
  Prediction predict(Query& query) const;

 private:
  struct Level {
    float rank;  // among its tunable's values, from 0 to 1
    bool power_of_two;
  };

  float covariance(const Configuration& a, const Configuration& b) const;
  void project(Query& query) const;

  std::vector<std::vector<Level>> levels_;  // of each tunable's values
  std::vector<Query> points_;  // their projections, and then the diagonal, are the factor's rows
  std::vector<float> weights_;
};

}  // namespace gpuhost::tuning
