#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/strings.hpp"
#include "core/units.hpp"
#include "report/formats/escape.hpp"
#include "report/formats/formats.hpp"
#include "report/model/columns.hpp"
#include "report/model/labels.hpp"
#include "report/model/listing.hpp"

namespace gpuhost::report {
namespace {

using Fields = std::vector<std::pair<std::string_view, std::string>>;  // by column

std::string number(double value) { return std::isfinite(value) ? fmt::format("{}", value) : ""; }
std::string known(double value) { return value > 0 ? number(value) : ""; }
std::string flag(bool value) { return value ? "true" : "false"; }

Fields fixed_fields(const Results& results, const Listed& listed) {
  static const Timing untimed;
  const CaseRecord& record = *listed.record;
  const Timing& time = listed.time != nullptr ? *listed.time : untimed;
  const DeviceRecord* device = device_of(results, record);
  Fields fields = {
      {"id", escape_csv(record.id)},
      {"bench", escape_csv(record.bench)},
      {"plugin", escape_csv(record.plugin)},
      {"variant", escape_csv(record.variant)},
      {"host", record.run < results.runs.size() ? escape_csv(results.runs[record.run].host) : ""},
      {"device", escape_csv(record.device)},
      {"device_name", device != nullptr ? escape_csv(device->name) : ""},
      {"uuid", device != nullptr ? escape_csv(device->uuid) : ""},
      {"cache", name_of(record.cache)},
      {"timer", name_of(record.timer)},
      {"repeat", std::to_string(record.repeat)},
      {"status", name_of(record.status)},
      {"as_expected", flag(record.as_expected)},
      {"median_ns", known(time.median_ns)},
      {"ci95_low_ns", known(time.ci95_ns[0])},
      {"ci95_high_ns", known(time.ci95_ns[1])},
      {"samples", known(static_cast<double>(time.samples_ns.size()))},
      {"enqueue_ns", known(time.enqueue_ns)},
      {"first_enqueue_ns", known(time.first_enqueue_ns)},
      {"gated", listed.time != nullptr ? flag(time.gated) : ""},
      {"checked", record.status == Status::ok ? name_of(record.checked) : ""},
      {"bytes", std::to_string(record.bytes)},
      {"flops", std::to_string(record.flops)},
      {"items", std::to_string(record.items)},
  };
  for (const auto& [name, rate] : rates_of(results, listed)) {
    fields.emplace_back(name, rate ? number(*rate) : "");
  }
  std::vector<std::string> codes(record.findings.size());
  std::ranges::transform(record.findings, codes.begin(), &Finding::code);
  fields.emplace_back("findings", escape_csv(join(codes, " ")));
  fields.emplace_back("missed_bounds", escape_csv(join(record.missed_bounds, "; ")));
  fields.emplace_back("message", escape_csv(record.message));
  return fields;
}

struct OptionalColumn {
  const char* title;
  std::string (*field)(const CaseRecord&);
};

// Each is there only if some case has a value for it.
constexpr OptionalColumn optional_columns[] = {
    {"tolerance_used", [](const CaseRecord& one) { return known(one.tolerance_used.value_or(0)); }},
    {"same_bits", [](const CaseRecord& one) { return one.same_bits ? flag(*one.same_bits) : ""; }},
    {"load", [](const CaseRecord& one) { return one.load ? escape_csv(name_of(*one.load)) : ""; }},
    {"joules", [](const CaseRecord& one) { return known(one.energy.value_or(Energy{}).joules); }},
    {"watts", [](const CaseRecord& one) { return known(one.energy.value_or(Energy{}).watts); }}};

// The columns that depend on the results.
struct OwnColumns {
  std::vector<std::string> params, metrics, counters;
  std::vector<OptionalColumn> optional;

  explicit OwnColumns(const Results& results) {
    for (const CaseRecord& record : results.cases) {
      for (const Param& param : record.params) add_once(params, param.name);
      for (const Param& param : record.defaults) add_once(params, param.name);
      for (const Metric& metric : record.metrics) add_once(metrics, metric.name);
      for (const Metric& counter : record.counters) add_once(counters, counter.name);
    }
    for (const OptionalColumn& column : optional_columns) {
      const auto has_value = [&](const CaseRecord& record) {
        return !column.field(record).empty();
      };
      if (std::ranges::any_of(results.cases, has_value)) optional.push_back(column);
    }
  }

  std::string titles() const {
    std::string out;
    for (const std::string& name : params) out += ',' + escape_csv("param." + name);
    for (const std::string& name : metrics) out += ',' + escape_csv("metric." + name);
    for (const std::string& name : counters) out += ',' + escape_csv("counter." + name);
    for (const OptionalColumn& column : optional) out += ',' + std::string(column.title);
    return out;
  }

  std::string fields(const CaseRecord& record) const {
    std::string out;
    for (const std::string& name : params) {
      out += ',';
      const Value* value = value_of(record, name);
      if (value == nullptr) continue;
      const auto* text = std::get_if<std::string>(value);
      out += text != nullptr ? escape_csv(*text) : show_value(*value);
    }
    const auto add = [&](const std::vector<std::string>& names, const std::vector<Metric>& list) {
      for (const std::string& name : names) {
        const auto found = std::ranges::find(list, name, &Metric::name);
        out += ',' + (found == list.end() ? "" : number(found->value));
      }
    };
    add(metrics, record.metrics);
    add(counters, record.counters);
    for (const OptionalColumn& column : optional) out += ',' + column.field(record);
    return out;
  }
};

}  // namespace

std::string csv_report(const Results& results) {
  const OwnColumns own(results);
  const CaseRecord blank;
  std::string out;
  for (const auto& [title, field] : fixed_fields(results, {&blank, nullptr, {}})) {
    out.append(title) += ',';
  }
  out.pop_back();
  out += own.titles() + (results.complete ? "\n" : ",incomplete\n");
  for (const Listed& listed : list_records(results)) {
    for (const auto& [title, field] : fixed_fields(results, listed)) out.append(field) += ',';
    out.pop_back();
    out += own.fields(*listed.record) + (results.complete ? "\n" : ",true\n");
  }
  return out;
}

}  // namespace gpuhost::report
