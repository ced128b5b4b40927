#include "tuning/surrogate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace gpuhost::tuning {
namespace {

// The distance between two values of a tunable: for differing at all, for the whole of its range,
// and for only one being a power of two. benchmarks/search is the test of these.
constexpr float change_distance = 0.35F, range_distance = 2.8F, alignment_distance = 1.4F;
constexpr float noise_variance = 0.02F;  // of a measured score, whose prior variance is 1

float dot(const std::vector<float>& a, const std::vector<float>& b, std::size_t count) {
  return std::transform_reduce(a.data(), a.data() + count, b.data(), 0.0F);
}

}  // namespace

Surrogate::Surrogate(const std::vector<Tunable>& tunables) {
  for (const Tunable& tunable : tunables) {
    std::vector<Value> sorted = tunable.values;
    std::ranges::sort(sorted);
    const float last_rank = std::max(1.0F, static_cast<float>(sorted.size() - 1));
    std::vector<Level>& levels = levels_.emplace_back();
    for (const Value& value : tunable.values) {
      const auto rank = std::ranges::lower_bound(sorted, value) - sorted.begin();
      const auto* integer = std::get_if<std::int64_t>(&value);
      levels.push_back({static_cast<float>(rank) / last_rank,
                        integer != nullptr && std::popcount<std::uint64_t>(*integer) <= 1});
    }
  }
}

float Surrogate::covariance(const Configuration& a, const Configuration& b) const {
  float distance = 0;
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    if (a[axis] == b[axis]) continue;
    const Level &one = levels_[axis][a[axis]], &other = levels_[axis][b[axis]];
    distance += change_distance + range_distance * std::fabs(one.rank - other.rank) +
                (one.power_of_two != other.power_of_two ? alignment_distance : 0);
  }
  return std::exp(-distance / static_cast<float>(a.size()));
}

void Surrogate::project(Query& query) const {
  std::vector<float>& projection = query.projection;
  for (std::size_t i = projection.size(); i < points_.size(); ++i) {
    const Query& point = points_[i];
    projection.push_back((covariance(query.configuration, point.configuration) -
                          dot(point.projection, projection, i)) /
                         point.projection[i]);
  }
}

void Surrogate::add_point(Query query) {
  project(query);
  const float explained = dot(query.projection, query.projection, points_.size());
  query.projection.push_back(std::sqrt(std::max(1 - explained, 0.0F) + noise_variance));
  points_.push_back(std::move(query));
}

void Surrogate::fit(const std::vector<std::optional<double>>& scores) {
  weights_.assign(points_.size(), 0);
  for (std::size_t i = 0; i < points_.size(); ++i) {
    const std::vector<float>& row = points_[i].projection;
    if (const std::optional<double>& score = scores[i])
      weights_[i] = (static_cast<float>(*score) - dot(row, weights_, i)) / row[i];
  }
}

Surrogate::Prediction Surrogate::predict(Query& query) const {
  project(query);
  const std::vector<float>& projection = query.projection;
  return {dot(projection, weights_, points_.size()),
          std::sqrt(std::max(1 - dot(projection, projection, points_.size()), 0.0F))};
}

}  // namespace gpuhost::tuning
