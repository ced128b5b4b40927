#include "cli/tuned.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/fleet/read_together.hpp"
#include "analysis/searches.hpp"
#include "cli/output.hpp"
#include "cli/protected_files.hpp"
#include "core/open_file.hpp"
#include "core/units.hpp"
#include "results/fields.hpp"
#include "runner/job.hpp"

namespace gpuhost::cli {
namespace {

std::vector<BestRecord> read_winners(const std::string& path) {
  constexpr std::uint64_t most_bytes = 64 << 20;
  if (holds_results(path))
    return analysis::winners_of(analysis::read_together({path}, results::Samples::drop));
  const std::string text = read_file(path, most_bytes);
  try {
    const Json file = parse_json(text);
    if (!file.is_object() || !file.contains("winners")) throw InputError("\"winners\" is missing");
    return decode<std::vector<BestRecord>>(file["winners"], "winners");
  } catch (const InputError& error) {
    throw InputError(fmt::format("--tuned {}: it is neither a tuning's results nor its JSON: {}",
                                 path, error.what()));
  }
}

// Other JSON tools turn 2.0 into 2, so values are matched as they are shown.
std::string sorted_values(std::vector<Param> params, const std::vector<Param>& more = {}) {
  params.insert(params.end(), more.begin(), more.end());
  std::ranges::sort(params, {}, &Param::name);
  return show_values(params);
}

// A case's winners: one for its declared space, and one for each autotune list. Among several for
// the same variant and parameters, it prefers one from this model of device, then one with this
// case's id, then the quickest.
std::vector<const BestRecord*> winners_for(const std::vector<BestRecord>& winners,
                                           const scenario::Plan& plan,
                                           const scenario::Case& planned,
                                           const std::string& model) {
  const plugins::PluginInfo& plugin = plan.benches[planned.bench].plugin;
  const std::string point = sorted_values(with_defaults(plugin, planned.params));
  const auto fit = [&](const BestRecord& best) {
    return std::tuple(best.device_name == model, best.id == planned.id, -best.time.median_ns);
  };
  std::vector<const BestRecord*> chosen;
  for (const BestRecord& best : winners) {
    const bool applies = best.plugin == plugin.name &&
                         best.variant == runner::variant_of(plan, planned).name &&
                         sorted_values(best.params, best.defaults) == point;
    if (!applies) continue;
    const auto rival = std::ranges::find(chosen, best.autotuner, &BestRecord::autotuner);
    if (rival == chosen.end()) {
      chosen.push_back(&best);
    } else if (fit(best) > fit(**rival)) {
      *rival = &best;
    }
  }
  return chosen;
}

Value declared_value(const Tunable& tunable, const BestRecord& best, const std::string& path) {
  const auto won = std::ranges::find(best.tuning, tunable.name, &Param::name);
  if (won == best.tuning.end()) return tunable.values[0];
  const auto declared = std::ranges::find(tunable.values, show_value(won->value), show_value);
  if (declared != tunable.values.end()) return *declared;
  throw InputError(
      fmt::format("--tuned {}: the winner of {} has {}={}, which is not among the "
                  "variant's values now; tune it again",
                  path, best.id, tunable.name, show_value(won->value)));
}

void warn_of(const std::vector<std::string>& ids, const std::string& what) {
  if (ids.empty()) return;
  warn(fmt::format("{}: {}{}", what, ids[0],
                   ids.size() > 1 ? fmt::format(" and {} more", ids.size() - 1) : ""));
}

}  // namespace

void apply_winners(scenario::Plan& plan, const std::string& path, const runner::Targets& targets,
                   const std::vector<std::string>& settings) {
  const std::vector<BestRecord> winners = read_winners(path);
  if (winners.empty()) throw InputError(fmt::format("--tuned {}: it holds no winner", path));
  const auto is_set = [&](const std::string& name) {
    return std::ranges::any_of(settings,
                               [&](const std::string& one) { return one.starts_with(name + '='); });
  };
  std::vector<std::string> unmatched, foreign, partial;
  for (scenario::Case& planned : plan.cases) {
    const plugins::VariantInfo& variant = runner::variant_of(plan, planned);
    const DeviceRecord& device = targets.device(runner::devices_for(variant, targets)[0]);
    const std::vector<const BestRecord*> own = winners_for(winners, plan, planned, device.name);
    const auto is_foreign = [&](const BestRecord* best) {
      return device.kind == variant.device && !device.name.empty() &&
             best->device_name != device.name;
    };
    if (std::ranges::any_of(own, is_foreign)) foreign.push_back(planned.id);
    if (std::ranges::any_of(own, &BestRecord::partial)) partial.push_back(planned.id);
    for (const BestRecord* best : own) {
      if (best->autotuner) planned.pins.push_back({*best->autotuner, best->tuning});
    }
    if (variant.tunables.empty()) continue;
    const auto declared =
        std::ranges::find_if(own, [](const auto* one) { return !one->autotuner; });
    if (declared == own.end()) unmatched.push_back(planned.id);
    for (std::size_t i = 0; declared != own.end() && i < variant.tunables.size(); ++i) {
      if (!is_set(variant.tunables[i].name))
        planned.tuning[i].value = declared_value(variant.tunables[i], **declared, path);
    }
  }
  warn_of(unmatched, path + " has no winner for these, which run at their first values");
  warn_of(foreign, "the winner was found on another model of device");
  warn_of(partial,
          "the winner is from only part of its search, so finish that or merge its shards");
}

}  // namespace gpuhost::cli
