#include "analysis/fleet/outliers.hpp"
#include "analysis/searches.hpp"
#include "core/parallel.hpp"
#include "report/formats/formats.hpp"
#include "report/model/listing.hpp"
#include "results/fields.hpp"

namespace gpuhost::report {
namespace {

Json case_json(const Results& results, const Listed& listed) {
  constexpr std::size_t most_fields = 48;
  const CaseRecord& record = *listed.record;
  Json json = json_object(most_fields);
  encode_fields(json, record);
  if (listed.time == nullptr) json.erase("time");
  json["run"] = record.run;
  encode_machine(json, record, results.runs[record.run]);
  for (const auto& [name, rate] : rates_of(results, listed)) {
    if (rate) json[std::string(name)] = json_number(*rate);
  }
  if (listed.call_speed_up) json["call_speed_up"] = json_number(*listed.call_speed_up);
  return json;
}

Json outlier_json(const analysis::Outlier& outlier) {
  Json json = {{"host", outlier.host},        {"device", outlier.device.id},
               {"uuid", outlier.device.uuid}, {"ratio", json_number(outlier.ratio)},
               {"cases", outlier.cases},      {"cases_off", outlier.cases_off}};
  if (!outlier.worst_id.empty()) {
    json["worst_id"] = outlier.worst_id;
    json["worst_ratio"] = json_number(outlier.worst_ratio);
  }
  json["failed_ids"] = outlier.failed_ids;
  json["evidence"] = outlier.evidence;
  return json;
}

Json fleet_json(const analysis::Fleet& fleet) {
  Json spreads = Json::array(), outliers = Json::array();
  for (const analysis::Spread& spread : fleet.spreads) {
    spreads.push_back({{"id", spread.id},
                       {"devices", spread.devices},
                       {"fastest_ns", json_number(spread.fastest_ns)},
                       {"median_ns", json_number(spread.median_ns)},
                       {"slowest_ns", json_number(spread.slowest_ns)}});
  }
  for (const analysis::Outlier& outlier : fleet.outliers) outliers.push_back(outlier_json(outlier));
  return {{"model", fleet.model},
          {"devices", fleet.devices},
          {"spreads", spreads},
          {"outliers", outliers}};
}

}  // namespace

// A case at a time, since a tree of all their samples would take gigabytes.
std::string json_report(const Results& results) {
  Json fleets = Json::array();
  for (const analysis::Fleet& fleet : analysis::compare_devices(results))
    fleets.push_back(fleet_json(fleet));
  std::string text = fmt::format(R"({{"format":{},"complete":{},"warnings":{},"runs":{},"cases":[)",
                                 results_format, results.complete, one_line(results.warnings),
                                 one_line(encode(results.runs)));
  const std::vector<Listed> listed = list_records(results);
  std::vector<std::string> cases(listed.size());
  for_each_index(listed.size(), [&](std::size_t index) {
    cases[index] = one_line(case_json(results, listed[index]));
  });
  const char* separator = "";
  for (std::string& one : cases)
    text.append(std::exchange(separator, ",")).append(std::exchange(one, {}));
  text += "],";
  if (const std::vector<BestRecord> winners = analysis::winners_of(results); !winners.empty())
    text += fmt::format(R"("winners":{},)", one_line(encode(winners)));
  text += fmt::format("\"fleets\":{}}}\n", one_line(fleets));
  return text;
}

}  // namespace gpuhost::report
