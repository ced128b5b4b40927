#include "scenario/plan.hpp"

#include <fmt/core.h>

#include <memory>

#include "core/case_id.hpp"
#include "core/input_error.hpp"
#include "core/regex.hpp"
#include "scenario/baselines.hpp"
#include "scenario/reader.hpp"
#include "scenario/settings.hpp"
#include "tuning/space.hpp"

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

std::vector<Axis> swept_axes(const Draft& draft, const plugins::VariantInfo& variant) {
  std::vector<Axis> axes;
  for (const Tunable& tunable : variant.tunables) {
    if (std::ranges::count(draft.swept_tunables, tunable.name) != 0)
      axes.push_back({tunable.name, tunable.values});
  }
  return axes;
}

// `planned` at its variant's first values; or at each combination of those that are swept.
void expand_tunables(const Draft& draft, const Case& planned, Regex* filter,
                     std::vector<Case>& cases) {
  const plugins::VariantInfo& variant = draft.bench.plugin.variants[planned.variant];
  const std::vector<Axis> axes = swept_axes(draft, variant);
  std::vector<std::size_t> indices(axes.size());
  do {
    Case one = planned;
    one.tuning = tuning::with_first_values({}, variant.tunables);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      Param& param = *std::ranges::find(one.tuning, axes[axis].name, &Param::name);
      param.value = axes[axis].values[indices[axis]];
      one.id += id_part(param);
    }
    if (filter == nullptr || filter->search(one.id)) cases.push_back(std::move(one));
  } while (advance(indices, axes));
}

// Appends the cases that pass `filter`, which may be null, as belonging to bench number `index`.
void expand_combination(const Draft& draft, std::uint32_t index, const std::vector<Param>& params,
                        Regex* filter, std::vector<Case>& cases) {
  for (const Cache cache : draft.measure.caches) {
    for (const Timer timer : draft.measure.timers) {
      const std::string point = point_name(params, cache, timer);
      for (const std::uint32_t variant : draft.variants) {
        std::string id = draft.bench.record.name + '/';
        id.append(draft.bench.plugin.variants[variant].name).append(point);
        expand_tunables(draft, {std::move(id), index, variant, params, cache, timer}, filter,
                        cases);
      }
    }
  }
}

void expand(const Draft& draft, std::uint32_t index, Regex* filter, std::vector<Case>& cases) {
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

// A real, since a mistaken scenario may ask for more than any integer holds.
double count_cases(const Draft& draft) {
  const Measure& measure = draft.measure;
  double variants = 0;
  for (const std::uint32_t variant : draft.variants)
    variants +=
        count_combinations({.axes = swept_axes(draft, draft.bench.plugin.variants[variant])});
  return count_combinations(draft.grid) * variants *
         static_cast<double>(measure.caches.size() * measure.timers.size());
}

std::size_t count_within_limit(const std::vector<Draft>& drafts, Problems& problems) {
  double total = 0;
  for (const Draft& draft : drafts) {
    total += count_cases(draft);
    if (total <= max_cases) continue;
    problems.enter(draft.origin);
    problems.add(draft.at,
                 fmt::format("this bench takes the run to {:.10g} cases, over the limit of {}",
                             total, max_cases));
    return 0;
  }
  return static_cast<std::size_t>(total);
}

// Appends the cases that pass the filter, and returns the benches that have any.
std::vector<Draft> expand_all(std::vector<Draft>& drafts, Regex* filter, std::vector<Case>& cases) {
  std::vector<Draft> kept;
  for (Draft& draft : drafts) {
    const std::size_t before = cases.size();
    expand(draft, static_cast<std::uint32_t>(kept.size()), filter, cases);
    if (cases.size() == before) continue;
    draft.refused_settings.throw_if_any();
    kept.push_back(std::move(draft));
  }
  return kept;
}

}  // namespace

Plan make_plan(const PlanRequest& request, const PluginLookup& find_plugin) {
  Plan plan;
  Problems problems;
  Reader reader(find_plugin, request.finding_codes, problems);
  for (const std::string& path : request.files) plan.scenarios.push_back(reader.read_file(path));
  std::vector<Draft>& drafts = reader.drafts();

  const std::vector<Setting> settings = parse_settings(request.settings, problems);
  for (Draft& draft : drafts) {
    set_params(settings, draft, request.filter ? draft.refused_settings : problems);
    set_measure(settings, draft, problems);
    if (request.for_tuning) draft.swept_tunables.clear();
  }
  if (reader.knows_all_plugins()) check_settings_used(settings, drafts, problems);

  std::unique_ptr<Regex> filter;
  const std::string filter_origin = "--filter " + in_quotes(request.filter.value_or(""));
  problems.enter(filter_origin);
  try {
    if (request.filter) filter = std::make_unique<Regex>(*request.filter);
  } catch (const InputError& error) {
    problems.add({}, error.what());
  }
  const std::size_t count = count_within_limit(drafts, problems);
  problems.throw_if_any();

  if (!filter) plan.cases.reserve(count);
  std::vector<Draft> kept = expand_all(drafts, filter.get(), plan.cases);
  if (!kept.empty()) {
    check_settings_used(settings, kept, problems);
  } else if (!drafts.empty()) {
    for (const Draft& draft : drafts) draft.refused_settings.throw_if_any();
    problems.enter(filter_origin);
    problems.add({}, fmt::format("the filter matches no case of the {}; --dry-run without it "
                                 "lists their ids",
                                 count));
  }
  problems.throw_if_any();

  for (Draft& draft : kept) {
    draft.bench.sampling = draft.measure.sampling;
    draft.bench.timeout_ns = draft.measure.timeout_ns;
    plan.benches.push_back(std::move(draft.bench));
  }
  plan.warnings = problems.warnings();
  for (std::string& warning : unmatched_baselines(plan))
    plan.warnings.push_back(std::move(warning));
  return plan;
}

}  // namespace gpuhost::scenario
