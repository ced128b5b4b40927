#include "core/json_fields.hpp"
#include "report/formats/comparison.hpp"

namespace gpuhost::report {
namespace {

Json side_json(const analysis::CaseSummary& side) {
  Json json = {{"status", name_of(side.record->status)},
               {"message", side.is_ok() ? "" : side.record->message},
               {"medians_ns", encode(side.medians_ns)}};
  if (!side.calls_ns.empty()) json["calls_ns"] = encode(side.calls_ns);
  if (side.peak_bytes) json["peak_bytes"] = *side.peak_bytes;
  return json;
}

Json compared_json(const analysis::ComparedCase& compared) {
  Json json = {{"id", compared.id}};
  if (!compared.device.empty()) json["device"] = compared.device;
  json["verdict"] = name_of(compared.verdict);
  if (compared.ratio) {
    json["ratio"] = json_number(compared.ratio->estimate);
    json["interval"] = encode(std::vector{compared.ratio->low, compared.ratio->high});
    json["basis"] = name_of(compared.ratio->basis);
  }
  if (const auto& ratio = compared.call_ratio) {
    json["call_ratio"] = json_number(ratio->estimate);
    json["call_interval"] = encode(std::vector{ratio->low, ratio->high});
  }
  if (compared.before) json["old"] = side_json(*compared.before);
  if (compared.after) json["new"] = side_json(*compared.after);
  return json;
}

}  // namespace

std::string comparison_json(const analysis::Comparison& comparison) {
  Json json = {{"threshold", json_number(comparison.thresholds.time)},
               {"call_threshold", json_number(comparison.thresholds.call)},
               {"memory_threshold", json_number(comparison.thresholds.memory)},
               {"confidence", analysis::joint_confidence},
               {"regressions", comparison.regressions()},
               {"timed", comparison.timed()}};
  for (const std::string_view name : names_of<analysis::Verdict>) {
    json["counts"][std::string(name)] = comparison.count(*named<analysis::Verdict>(name));
  }
  json["warnings"] = comparison.warnings;
  Json& cases = json["cases"] = Json::array();
  for (const analysis::ComparedCase& compared : comparison.cases)
    cases.push_back(compared_json(compared));
  return one_line(json) + '\n';
}

}  // namespace gpuhost::report
