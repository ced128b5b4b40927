#include "report/model/flat_table.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/rates.hpp"
#include "core/strings.hpp"
#include "report/model/columns.hpp"
#include "report/model/labels.hpp"
#include "report/model/listing.hpp"

namespace gpuhost::report {
namespace {

using NamedCells = std::vector<std::pair<std::string_view, FlatCell>>;  // by column

FlatCell figure(double value) { return std::isfinite(value) ? value : FlatCell(); }
FlatCell known(double value) { return value > 0 ? figure(value) : FlatCell(); }
FlatCell given(bool present, Value value) { return present ? std::move(value) : FlatCell(); }

NamedCells fixed_cells(const Results& results, const Listed& listed) {
  static const Timing untimed;
  const CaseRecord& record = *listed.record;
  const Timing& time = listed.time != nullptr ? *listed.time : untimed;
  const DeviceRecord& device = analysis::device_or_blank(results, record);
  NamedCells cells = {
      {"id", record.id},
      {"bench", record.bench},
      {"plugin", record.plugin},
      {"variant", record.variant},
      {"host", record.run < results.runs.size() ? results.runs[record.run].host : ""},
      {"device", record.device},
      {"device_name", device.name},
      {"uuid", device.uuid},
      {"cache", name_of(record.cache)},
      {"timer", name_of(record.timer)},
      {"repeat", Value(std::int64_t{record.repeat})},
      {"status", name_of(record.status)},
      {"as_expected", Value(record.as_expected)},
      {"median_ns", known(time.median_ns)},
      {"ci95_low_ns", known(time.ci95_ns[0])},
      {"ci95_high_ns", known(time.ci95_ns[1])},
      {"samples", given(!time.samples_ns.empty(), std::ssize(time.samples_ns))},
      {"enqueue_ns", known(time.enqueue_ns)},
      {"first_enqueue_ns", known(time.first_enqueue_ns)},
      {"gated", given(listed.time != nullptr, time.gated)},
      {"checked", given(record.status == Status::ok, name_of(record.checked))},
      {"bytes", record.bytes},
      {"flops", record.flops},
      {"items", record.items},
  };
  for (const auto& [name, rate] : rates_of(results, listed))
    cells.emplace_back(name, figure(rate.value_or(NAN)));
  std::vector<std::string> codes(record.findings.size());
  std::ranges::transform(record.findings, codes.begin(), &Finding::code);
  cells.emplace_back("findings", join(codes, " "));
  cells.emplace_back("missed_bounds", join(record.missed_bounds, "; "));
  cells.emplace_back("message", record.message);
  return cells;
}

struct OptionalColumn {
  const char* title;
  FlatCell (*cell)(const Listed&);
};

// Each is there only if some case has a value for it.
constexpr OptionalColumn optional_columns[] = {
    {"tolerance_used",
     [](const Listed& one) { return known(one.record->tolerance_used.value_or(0)); }},
    {"same_bits",
     [](const Listed& one) {
       return given(one.record->same_bits.has_value(), one.record->same_bits == true);
     }},
    {"load",
     [](const Listed& one) {
       return given(one.record->load.has_value(), name_of(one.record->load.value_or(Load::burst)));
     }},
    {"joules",
     [](const Listed& one) { return known(one.record->energy.value_or(Energy{}).joules); }},
    {"watts", [](const Listed& one) { return known(one.record->energy.value_or(Energy{}).watts); }},
    {"stage",
     [](const Listed& one) {
       if (const auto& grade = one.record->grade; grade && grade->stage)
         return FlatCell(name_of(*grade->stage));
       const auto& candidate = one.record->candidate;
       return candidate ? FlatCell(name_of(candidate->stage)) : FlatCell();
     }},
    {"cause",
     [](const Listed& one) {
       return one.record->cause ? FlatCell(name_of(*one.record->cause)) : FlatCell();
     }},
    {"call_ns",
     [](const Listed& one) { return known(one.time != nullptr ? one.time->call_ns : 0); }},
    {"call_speed_up", [](const Listed& one) { return known(one.call_speed_up.value_or(0)); }},
    {"peak_bytes",
     [](const Listed& one) {
       return one.record->peak_bytes ? FlatCell(*one.record->peak_bytes) : FlatCell();
     }},
    {"saved_bytes",
     [](const Listed& one) {
       return one.record->saved_bytes ? FlatCell(*one.record->saved_bytes) : FlatCell();
     }},
    {"problem",
     [](const Listed& one) {
       return one.record->grade ? FlatCell(one.record->grade->problem) : FlatCell();
     }},
    {"solution",
     [](const Listed& one) {
       return one.record->grade ? FlatCell(one.record->grade->solution) : FlatCell();
     }},
    {"own_share", [](const Listed& one) {
       const auto& grade = one.record->grade;
       return figure(grade ? grade->own_share.value_or(NAN) : NAN);
     }}};

// The columns that depend on the results.
struct OwnColumns {
  std::vector<std::string> params, tunables, metrics, counters;
  std::vector<OptionalColumn> optional;

  OwnColumns(const Results& results, const std::vector<Listed>& list) {
    for (const CaseRecord& record : results.cases) {
      for (const Param& param : record.params) add_once(params, param.name);
      for (const Param& param : record.defaults) add_once(params, param.name);
      for (const Param& tunable : record.tuning) add_once(tunables, tunable.name);
      for (const Metric& metric : record.metrics) add_once(metrics, metric.name);
      for (const Metric& counter : record.counters) add_once(counters, counter.name);
    }
    for (const OptionalColumn& column : optional_columns) {
      const auto has_value = [&](const Listed& one) { return column.cell(one).index() != 0; };
      if (std::ranges::any_of(list, has_value)) optional.push_back(column);
    }
  }

  void add_titles(std::vector<std::string>& titles) const {
    for (const std::string& name : params) titles.push_back("param." + name);
    for (const std::string& name : tunables) titles.push_back("tuning." + name);
    for (const std::string& name : metrics) titles.push_back("metric." + name);
    for (const std::string& name : counters) titles.push_back("counter." + name);
    for (const OptionalColumn& column : optional) titles.emplace_back(column.title);
  }

  void add_cells(const Listed& listed, FlatRow& row) const {
    const CaseRecord& record = *listed.record;
    for (const std::string& name : params) {
      const Value* value = value_of(record, name);
      row.push_back(value != nullptr ? *value : FlatCell());
    }
    for (const std::string& name : tunables) {
      const auto found = std::ranges::find(record.tuning, name, &Param::name);
      row.push_back(found != record.tuning.end() ? found->value : FlatCell());
    }
    const auto add = [&](const std::vector<std::string>& names, const std::vector<Metric>& list) {
      for (const std::string& name : names) {
        const auto found = std::ranges::find(list, name, &Metric::name);
        row.push_back(figure(found == list.end() ? NAN : found->value));
      }
    };
    add(metrics, record.metrics);
    add(counters, record.counters);
    for (const OptionalColumn& column : optional) row.push_back(column.cell(listed));
  }
};

}  // namespace

void visit_flat_table(const Results& results,
                      const std::function<void(const std::vector<std::string>&)>& take_titles,
                      const std::function<void(const FlatRow&)>& take_row) {
  const std::vector<Listed> list = list_records(results);
  const OwnColumns own(results, list);
  const CaseRecord blank;
  std::vector<std::string> titles;
  for (const auto& [title, cell] : fixed_cells(results, {&blank, nullptr, {}}))
    titles.emplace_back(title);
  own.add_titles(titles);
  if (!results.complete) titles.emplace_back("incomplete");
  take_titles(titles);

  FlatRow row;
  for (const Listed& listed : list) {
    row.clear();
    for (auto& [title, cell] : fixed_cells(results, listed)) row.push_back(std::move(cell));
    own.add_cells(listed, row);
    if (!results.complete) row.emplace_back(Value(true));
    take_row(row);
  }
}

}  // namespace gpuhost::report
