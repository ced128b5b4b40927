// Checks a plugin's descriptor, and copies it into plain values.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"
#include "plugins/loader.hpp"
#include "plugins/sized.hpp"
#include "tuning/expression.hpp"
#include "tuning/space.hpp"

namespace gpuhost::plugins {
namespace {

constexpr std::uint32_t longest_list = 4096, most_sources = 1 << 20;

[[noreturn]] void malformed(const std::string& cause) {
  throw InputError("malformed descriptor: " + cause);
}

std::string checked_name(const char* text, const char* kind, std::set<std::string>& taken) {
  std::string name = text_of(text);
  if (name.empty()) malformed(fmt::format("a {} has no name", kind));
  if (!is_name(name)) {
    malformed(fmt::format("the {} name \"{}\" must be at most {} letters, digits, '_' or '-'", kind,
                          name.substr(0, 2 * longest_name), longest_name));
  }
  if (!taken.insert(name).second) malformed(fmt::format("two {}s are named \"{}\"", kind, name));
  return name;
}

template <class Item>
std::vector<const Item*> checked_list(const Item* const* items, std::uint32_t count,
                                      const char* kind, std::uint32_t most = longest_list) {
  if (count > most) malformed(fmt::format("{} {}s are more than {}", count, kind, most));
  if (count != 0 && items == nullptr) malformed(fmt::format("the list of {}s is null", kind));
  std::vector<const Item*> list(items, items + count);
  if (std::ranges::count(list, nullptr) != 0) malformed(fmt::format("a {} is null", kind));
  return list;
}

template <class Number>
void set_range(ParamInfo& info, Number fallback, Number min, Number max) {
  if (!(min <= fallback && fallback <= max) || !std::isfinite(static_cast<double>(fallback))) {
    malformed(fmt::format("the default of \"{}\", {}, is outside its range, {} to {}", info.name,
                          fallback, min, max));
  }
  info.fallback = fallback;
  info.min = min;
  info.max = max;
}

void set_choices(ParamInfo& info, const gpuhost_param& param) {
  const auto choices = checked_list(param.choices, param.choice_count, "choice");
  info.choices.assign(choices.begin(), choices.end());
  const std::string fallback =
      text_of(param.text_default == nullptr && !choices.empty() ? choices[0] : param.text_default);
  if (!choices.empty() && std::ranges::count(info.choices, fallback) == 0) {
    malformed(fmt::format("the default of \"{}\" is not one of its choices", info.name));
  }
  info.fallback = fallback;
}

std::string checked_key(const char* text, const char* kind, std::set<std::string>& taken) {
  std::string name = checked_name(text, kind, taken);
  if (is_reserved_name(name))
    malformed(fmt::format("no {} may be named \"{}\", which case ids use", kind, name));
  return name;
}

ParamInfo read_param(const gpuhost_param& param, std::set<std::string>& taken) {
  ParamInfo info{checked_key(param.name, "parameter", taken), text_of(param.help)};
  if (param.type == GPUHOST_PARAM_INTEGER) {
    set_range(info, param.integer_default, param.integer_min, param.integer_max);
    info.is_size = (param.flags & GPUHOST_PARAM_SIZE) != 0;
  } else if (param.type == GPUHOST_PARAM_REAL) {
    // JSON cannot carry an infinite limit to the parent.
    constexpr double largest = std::numeric_limits<double>::max();
    set_range(info, param.real_default, std::max(param.real_min, -largest),
              std::min(param.real_max, largest));
  } else if (param.type == GPUHOST_PARAM_BOOLEAN) {
    info.fallback = param.integer_default != 0;
  } else if (param.type == GPUHOST_PARAM_TEXT) {
    set_choices(info, param);
  } else {
    malformed(fmt::format("the parameter \"{}\" has the unknown type {}", info.name, param.type));
  }
  return info;
}

std::optional<Value> tunable_value(const gpuhost_tunable& tunable, std::uint32_t index) {
  if (tunable.type == GPUHOST_PARAM_INTEGER && tunable.integers != nullptr)
    return tunable.integers[index];
  if (tunable.type == GPUHOST_PARAM_BOOLEAN && tunable.integers != nullptr)
    return tunable.integers[index] != 0;
  if (tunable.type == GPUHOST_PARAM_TEXT && tunable.texts != nullptr)
    return text_of(tunable.texts[index]);
  const bool is_real = tunable.type == GPUHOST_PARAM_REAL && tunable.reals != nullptr;
  if (is_real && std::isfinite(tunable.reals[index])) return tunable.reals[index];
  return std::nullopt;
}

Tunable read_tunable(const gpuhost_tunable& given, std::set<std::string>& taken) {
  Tunable tunable{checked_key(given.name, "tunable", taken)};
  tunable.is_template_argument = (given.flags & GPUHOST_TUNABLE_TEMPLATE_ARGUMENT) != 0;
  if (given.count == 0 || given.count > tuning::max_tunable_values) {
    malformed(fmt::format("the tunable \"{}\" has {} values, and must have from 1 to {}",
                          tunable.name, given.count, tuning::max_tunable_values));
  }
  for (std::uint32_t i = 0; i < given.count; ++i) {
    const std::optional<Value> value = tunable_value(given, i);
    if (!value) malformed(fmt::format("the tunable \"{}\" lacks a value", tunable.name));
    if (std::ranges::count(tunable.values, *value) != 0) {
      malformed(fmt::format("the tunable \"{}\" lists {} twice", tunable.name, show_value(*value)));
    }
    tunable.values.push_back(*value);
  }
  return tunable;
}

void read_space(const gpuhost_variant& variant, const PluginInfo& plugin, VariantInfo& info) {
  if (variant.tunable_count > tuning::max_tunables) {
    malformed(
        fmt::format("the variant \"{}\" has over {} tunables", info.name, tuning::max_tunables));
  }
  std::set<std::string> taken;
  for (const auto* tunable : checked_list(variant.tunables, variant.tunable_count, "tunable")) {
    const std::string& name =
        info.tunables.emplace_back(read_tunable(read_sized(tunable), taken)).name;
    if (std::ranges::count(plugin.params, name, &ParamInfo::name) != 0)
      malformed(fmt::format("\"{}\" is both a parameter and a tunable", name));
  }
  const std::vector<Param> scope = tuning::with_first_values(with_defaults(plugin), info.tunables);
  for (const char* rule : checked_list(variant.rules, variant.rule_count, "rule")) {
    try {
      info.rules.push_back(tuning::Expression(rule, scope).text());
    } catch (const tuning::ExpressionError& error) {
      throw InputError(fmt::format("the rule \"{}\" of {} {}", rule, info.name, error.what()));
    }
  }
}

VariantInfo read_variant(const gpuhost_variant& variant, std::set<std::string>& taken) {
  VariantInfo info{checked_name(variant.name, "variant", taken), text_of(variant.summary)};
  if (variant.device != GPUHOST_DEVICE_CPU && variant.device != GPUHOST_DEVICE_CUDA) {
    malformed(
        fmt::format("the variant \"{}\" needs the unknown device {}", info.name, variant.device));
  }
  info.device = variant.device == GPUHOST_DEVICE_CPU ? DeviceKind::cpu : DeviceKind::cuda;
  info.faulty = (variant.flags & GPUHOST_VARIANT_FAULTY) != 0;
  info.built = (variant.flags & GPUHOST_VARIANT_NOT_BUILT) == 0;
  info.fresh_inputs = (variant.flags & GPUHOST_VARIANT_FIXED_INPUTS) == 0;
  info.compiles = variant.compile != nullptr;
  const char* missing = variant.setup == nullptr    ? "setup"
                        : variant.launch == nullptr ? "launch"
                        : variant.verify == nullptr ? "verify"
                                                    : nullptr;
  if (info.built && missing != nullptr) {
    malformed(fmt::format("the variant \"{}\" has no {} callback", info.name, missing));
  }
  return info;
}

}  // namespace

LoadedPlugin read_descriptor(const gpuhost_plugin* descriptor) {
  if (descriptor == nullptr) malformed("gpuhost_describe returned null");
  const gpuhost_plugin plugin = read_sized(descriptor);
  if (plugin.abi_version > GPUHOST_ABI_VERSION) {
    throw InputError(fmt::format(
        "it needs a newer gpuhost: it has plugin ABI version {}, and this host knows version {}",
        plugin.abi_version, GPUHOST_ABI_VERSION));
  }
  if (!GPUHOST_HAS(&plugin, gpuhost_plugin, variant_count)) {
    malformed(fmt::format("its struct_size, {}, is too small", plugin.struct_size));
  }
  if (plugin.abi_version == 0) malformed("its abi_version is not set");

  std::set<std::string> own_name, variant_names, param_names;
  LoadedPlugin loaded{{checked_name(plugin.name, "plugin", own_name), text_of(plugin.summary),
                       text_of(plugin.version)}};
  for (const auto* variant : checked_list(plugin.variants, plugin.variant_count, "variant")) {
    loaded.variants.push_back(read_sized(variant));
    loaded.info.variants.push_back(read_variant(loaded.variants.back(), variant_names));
  }
  if (loaded.variants.empty()) malformed("it has no variants");
  for (const auto* param : checked_list(plugin.params, plugin.param_count, "parameter")) {
    loaded.info.params.push_back(read_param(read_sized(param), param_names));
  }
  for (std::size_t i = 0; i < loaded.variants.size(); ++i)
    read_space(loaded.variants[i], loaded.info, loaded.info.variants[i]);
  for (const char* source :
       checked_list(plugin.sources, plugin.source_count, "source", most_sources))
    loaded.info.sources.emplace_back(source);
  return loaded;
}

}  // namespace gpuhost::plugins
