#include "worker/plugin/configuration.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/units.hpp"
#include "device/failure.hpp"
#include "tuning/expression.hpp"

namespace gpuhost::worker {

const gpuhost_variant* find_variant(const plugins::LoadedPlugin& plugin, const std::string& name) {
  const auto is_named = [&](const gpuhost_variant& variant) { return variant.name == name; };
  const auto found = std::ranges::find_if(plugin.variants, is_named);
  return found == plugin.variants.end() ? nullptr : &*found;
}

protocol::Request configured(protocol::Request request, const plugins::PluginInfo& plugin) {
  const auto variant =
      std::ranges::find(plugin.variants, request.variant, &plugins::VariantInfo::name);
  if (variant == plugin.variants.end()) return request;
  for (const Tunable& tunable : variant->tunables) {
    if (std::ranges::count(request.tuning, tunable.name, &Param::name) == 0)
      request.tuning.push_back({tunable.name, tunable.values.front()});
  }
  for (const std::string& rule : variant->rules) {
    if (std::ranges::count(request.rules, rule) == 0) request.rules.push_back(rule);
  }
  return request;
}

void require_rules_kept(const protocol::Request& request) {
  std::vector<Param> scope = request.params;
  scope.insert(scope.end(), request.tuning.begin(), request.tuning.end());
  std::string fault;
  for (const std::string& rule : request.rules) {
    try {
      if (tuning::Expression(rule, scope).evaluate(scope) != 0) continue;
    } catch (const tuning::ExpressionError& error) {
      if (fault.empty()) fault = fmt::format("the rule \"{}\" {}", rule, error.what());
      continue;
    }
    throw device::CaseFailure(Status::skipped, fmt::format("the rule \"{}\" excludes it{}{}", rule,
                                                           request.tuning.empty() ? "" : ", with ",
                                                           show_values(request.tuning)));
  }
  if (!fault.empty()) throw device::CaseFailure(Status::error, fault);
}

}  // namespace gpuhost::worker
