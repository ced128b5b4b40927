#include "scenario/expand.hpp"

#include "scenario/id.hpp"

namespace gpuhost::scenario {
namespace {

// Steps to the next combination, the last axis fastest. False after the last combination.
bool advance(std::vector<std::size_t>& indices, const std::vector<Axis>& axes) {
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    if (++indices[axis] < axes[axis].values.size()) return true;
    indices[axis] = 0;
  }
  return false;
}

void expand_combination(const Draft& draft, std::uint32_t index, const std::vector<Param>& params,
                        const Filter* filter, std::vector<Case>& cases) {
  std::string params_part;
  for (const Param& param : params) params_part += id_part(param);
  for (const Cache cache : draft.measure.caches) {
    for (const Timer timer : draft.measure.timers) {
      const std::string ending = params_part + id_part(cache, timer);
      for (const std::uint32_t variant : draft.variants) {
        std::string id = draft.bench.record.name + '/';
        id.append(draft.bench.plugin.variants[variant].name).append(ending);
        if (filter != nullptr && !filter->matches(id)) continue;
        cases.push_back({std::move(id), index, variant, params, cache, timer});
      }
    }
  }
}

}  // namespace

double count_cases(const Draft& draft) {
  const Measure& measure = draft.measure;
  return count_combinations(draft.grid) *
         static_cast<double>(draft.variants.size() * measure.caches.size() * measure.timers.size());
}

void expand(const Draft& draft, std::uint32_t index, const Filter* filter,
            std::vector<Case>& cases) {
  const std::vector<Axis>& axes = draft.grid.axes;
  for (const Point& point : draft.grid.points) {
    std::vector<std::size_t> indices(axes.size());
    do {
      std::vector<Param> params = point;
      for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        params.push_back({axes[axis].name, axes[axis].values[indices[axis]]});
      }
      expand_combination(draft, index, params, filter, cases);
    } while (advance(indices, axes));
  }
}

}  // namespace gpuhost::scenario
