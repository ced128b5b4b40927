// The messages' fields. The records within them are laid out as in a results file.
#pragma once

#include "protocol/messages.hpp"
#include "results/fields.hpp"

namespace gpuhost {

constexpr auto fields_of(const Tunable&) {
  return std::tuple{Field{"name", &Tunable::name}, Field{"values", &Tunable::values},
                    Field{"is_template_argument", &Tunable::is_template_argument}};
}

namespace plugins {

constexpr auto fields_of(const ParamInfo&) {
  return std::tuple{Field{"name", &ParamInfo::name},         Field{"help", &ParamInfo::help},
                    Field{"fallback", &ParamInfo::fallback}, Field{"min", &ParamInfo::min},
                    Field{"max", &ParamInfo::max},           Field{"choices", &ParamInfo::choices},
                    Field{"is_size", &ParamInfo::is_size}};
}

constexpr auto fields_of(const VariantInfo&) {
  return std::tuple{
      Field{"name", &VariantInfo::name},         Field{"summary", &VariantInfo::summary},
      Field{"device", &VariantInfo::device},     Field{"faulty", &VariantInfo::faulty},
      Field{"built", &VariantInfo::built},       Field{"fresh_inputs", &VariantInfo::fresh_inputs},
      Field{"compiles", &VariantInfo::compiles}, Field{"tunables", &VariantInfo::tunables},
      Field{"rules", &VariantInfo::rules}};
}

constexpr auto fields_of(const PluginInfo&) {
  return std::tuple{
      Field{"name", &PluginInfo::name},       Field{"summary", &PluginInfo::summary},
      Field{"version", &PluginInfo::version}, Field{"variants", &PluginInfo::variants},
      Field{"params", &PluginInfo::params},   Field{"sources", &PluginInfo::sources}};
}

}  // namespace plugins

namespace device {

constexpr auto fields_of(const Inventory&) {
  return std::tuple{Field{"devices", &Inventory::devices}, Field{"driver", &Inventory::driver},
                    Field{"why_no_gpu", &Inventory::why_no_gpu}};
}

}  // namespace device

namespace protocol {

constexpr auto fields_of(const Steering&) {
  return std::tuple{Field{"pins", &Steering::pins}, Field{"drives", &Steering::drives},
                    Field{"configurations", &Steering::configurations},
                    Field{"patience_ns", &Steering::patience_ns},
                    Field{"compile_timeout_ns", &Steering::compile_timeout_ns}};
}

constexpr auto fields_of(const AutotuneList& list) {
  return std::tuple_cat(gpuhost::fields_of(static_cast<const Autotuner&>(list)),
                        std::tuple{Field{"entries", &AutotuneList::entries}});
}

constexpr auto fields_of(const Compiled&) {
  return std::tuple{Field{"list", &Compiled::list, Presence::nonzero},
                    Field{"index", &Compiled::index}, Field{"status", &Compiled::status},
                    Field{"message", &Compiled::message}, Field{"cause", &Compiled::cause}};
}

constexpr auto fields_of(const TritonReport&) {
  return std::tuple{Field{"used", &TritonReport::used}, Field{"lists", &TritonReport::lists},
                    Field{"compiled", &TritonReport::compiled},
                    Field{"skipped_launches", &TritonReport::skipped_launches},
                    Field{"undrivable", &TritonReport::undrivable}};
}

constexpr auto fields_of(const Grading&) {
  return std::tuple{Field{"role", &Grading::role}, Field{"precision", &Grading::precision},
                    Field{"run", &Grading::run}, Field{"companions", &Grading::companions},
                    Field{"tries_large_inputs", &Grading::tries_large_inputs}};
}

// Its paths need not be UTF-8, so messages.cpp sends them as bytes.
constexpr auto fields_of(const Request&) {
  return std::tuple{Field{"task", &Request::task},
                    Field{"device", &Request::device},
                    Field{"variant", &Request::variant},
                    Field{"params", &Request::params},
                    Field{"tuning", &Request::tuning},
                    Field{"rules", &Request::rules},
                    Field{"pace_ns", &Request::pace_ns},
                    Field{"target", &Request::target, Presence::nonzero},
                    Field{"needs_power_cap", &Request::needs_power_cap},
                    Field{"steering", &Request::steering},
                    Field{"cache", &Request::cache},
                    Field{"timer", &Request::timer},
                    Field{"sampling", &Request::sampling},
                    Field{"seed", &Request::seed},
                    Field{"trial", &Request::trial},
                    Field{"advisory", &Request::advisory},
                    Field{"grading", &Request::grading},
                    Field{"counters", &Request::counters},
                    Field{"named_counters", &Request::named_counters}};
}

constexpr auto fields_of(const MissedFault&) {
  return std::tuple{Field{"buffer", &MissedFault::buffer}, Field{"damage", &MissedFault::damage},
                    Field{"index", &MissedFault::index}};
}

constexpr auto fields_of(const Reply&) {
  return std::tuple{Field{"outcome", &Reply::outcome, Presence::required},
                    Field{"warnings", &Reply::warnings},
                    Field{"inventory", &Reply::inventory},
                    Field{"plugin", &Reply::plugin},
                    Field{"missed_faults", &Reply::missed_faults},
                    Field{"allocated_bytes", &Reply::allocated_bytes},
                    Field{"triton", &Reply::triton},
                    Field{"code", &Reply::code},
                    Field{"same_for_all_draws", &Reply::same_for_all_draws},
                    Field{"memory_in_use", &Reply::memory_in_use},
                    Field{"left_state", &Reply::left_state}};
}

}  // namespace protocol
}  // namespace gpuhost
