#include "report/model/rows.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <unordered_map>

#include "analysis/findings/findings.hpp"
#include "analysis/group_by.hpp"
#include "analysis/identity.hpp"
#include "analysis/rates.hpp"
#include "core/statistics.hpp"
#include "report/model/speed_ups.hpp"

namespace gpuhost::report {
namespace {

constexpr std::size_t most_devices_listed = 4;

using analysis::addresses, analysis::group_by, analysis::Records;

// The row's own record has a time; its rates are rescaled to the median of `medians`.
Figures figures_of(const Row& row, const std::vector<double>& medians) {
  const CaseRecord& record = *row.record;
  Figures figures;
  figures.median_ns = median(medians);
  figures.medians = medians.size();
  const bool own_interval = medians.size() == 1 && record.time->has_interval();
  figures.low_ns = own_interval ? record.time->ci95_ns[0] : std::ranges::min(medians);
  figures.high_ns = own_interval ? record.time->ci95_ns[1] : std::ranges::max(medians);
  const auto rescaled = [&](std::optional<double> rate) {
    if (rate) *rate *= record.time->median_ns / figures.median_ns;
    return rate;
  };
  figures.gbps = rescaled(analysis::gbps(record));
  figures.gflops = rescaled(analysis::gflops(record));
  if (row.model != nullptr) {
    figures.peak_share = rescaled(analysis::peak_share(record, *row.model));
    figures.flop_peak_share = rescaled(analysis::flop_peak_share(record, *row.model));
  }
  return figures;
}

void add_finding(Row& row, ShownFinding shown) {
  const auto same = [&](const ShownFinding& other) {
    return other.finding->code == shown.finding->code;
  };
  if (std::ranges::none_of(row.findings, same)) row.findings.push_back(shown);
}

// Those of the record that stands for the row come first. If that one failed, the others
// would quote times.
void add_findings(Row& row, const Display& display) {
  const auto add_those_of = [&](const CaseRecord* record) {
    for (const Finding& finding : record->findings) {
      const bool lesson = analysis::bearing_of(finding, *record) == analysis::Bearing::lesson;
      if ((lesson && !display.lessons) || std::ranges::count(display.muted, finding.code) != 0)
        continue;
      add_finding(row, {&finding, record});
    }
  };
  add_those_of(row.record);
  if (!failed(*row.record)) std::ranges::for_each(row.repeats, add_those_of);
}

Row row_of(const Results& results, analysis::CaseSummary summary, const Display& display) {
  Row row{std::move(summary)};
  row.lessons = display.lessons;
  row.lists_kernels = display.kernels;
  add_findings(row, display);
  row.run = &results.runs.at(row.record->run);
  row.model = device_of(results, *row.record);
  if (row.is_timed()) row.time = figures_of(row, row.medians_ns);
  return row;
}

// The rows have one status, and all have a time or none has.
Row fold_devices(std::vector<const Row*> rows) {
  std::vector<double> medians, speed_ups, calls, call_speed_ups;
  if (rows.front()->time) {
    std::ranges::sort(rows, {}, [](const Row* row) { return row->time->median_ns; });
  }
  Row folded = *rows[rows.size() / 2];
  if (rows.size() == 1) return folded;
  folded.devices = rows.size();
  folded.repeats.clear();
  for (const Row* row : rows) {
    folded.repeats.insert(folded.repeats.end(), row->repeats.begin(), row->repeats.end());
    for (const ShownFinding& shown : row->findings) add_finding(folded, shown);
    if (!row->time) continue;
    medians.push_back(row->time->median_ns);
    if (row->time->speed_up) speed_ups.push_back(*row->time->speed_up);
    if (row->call_ns > 0) calls.push_back(row->call_ns);
    if (row->time->call_speed_up) call_speed_ups.push_back(*row->time->call_speed_up);
    folded.peak_bytes = std::max(folded.peak_bytes, row->peak_bytes);
  }
  if (folded.time) folded.time = figures_of(folded, medians);
  if (!speed_ups.empty()) folded.time->speed_up = median(speed_ups);
  if (!call_speed_ups.empty()) folded.time->call_speed_up = median(call_speed_ups);
  folded.call_ns = median(calls);
  return folded;
}

// Shards deal the points out in turn, so the scenario's order is lost, and that of values is used.
void order_by_value(std::vector<Records>& points) {
  std::ranges::stable_sort(points, [](const Records& a, const Records& b) {
    return std::ranges::lexicographical_compare(a[0]->params, b[0]->params, {}, &Param::value,
                                                &Param::value);
  });
}

BenchRows fold_bench(const Results& results, Records records) {
  BenchRows folded;
  const CaseRecord& first = *records.front();
  const RunRecord& run = results.runs.at(first.run);
  const auto described = std::ranges::find(run.benches, first.bench, &BenchRecord::name);
  if (described != run.benches.end()) folded.bench = *described;
  folded.bench.name = first.bench;
  if (folded.bench.plugin.empty()) folded.bench.plugin = first.plugin;
  if (first.grade) folded.bench.baseline = model_variant;  // a run cannot list a stream's problems

  Display display = folded.bench.display.value_or(Display{});
  display.lessons = display.lessons || results.display.lessons;
  display.kernels = display.kernels || results.display.kernels;
  std::ranges::copy(results.display.muted, std::back_inserter(display.muted));

  // Solutions are graded as their compilations end.
  std::ranges::stable_sort(records, {},
                           [](const CaseRecord* one) { return one->grade ? one->grade->line : 0; });
  std::vector<Records> points = group_by(records, analysis::point_of);
  if (run.shard.count > 1 && first.run != records.back()->run) order_by_value(points);
  for (const Records& point : points) {
    for (const Records& one_case : group_by(point, std::mem_fn(&CaseRecord::id))) {
      for (analysis::CaseSummary& summary : analysis::summarize_case(results, one_case)) {
        folded.rows.push_back(row_of(results, std::move(summary), display));
      }
    }
  }
  return folded;
}

BenchRows fold_named_bench(const Results& results, const std::string& name) {
  Records records;
  for (const CaseRecord& record : results.cases) {
    if (record.bench == name) records.push_back(&record);
  }
  return records.empty() ? BenchRows() : fold_bench(results, records);
}

}  // namespace

std::string unique_name(const BenchRows& bench, std::size_t row, bool with_host) {
  const Row& own = bench.rows[row];
  const auto shares_id = [&](std::size_t other) {
    return other < bench.rows.size() && bench.rows[other].record->id == own.record->id;
  };
  if (!shares_id(row + 1) && (row == 0 || !shares_id(row - 1))) return own.record->id;
  // Across a scheduler's jobs, every GPU of a host may have been ordinal 0.
  const bool by_uuid = with_host && own.model != nullptr && !own.model->uuid.empty();
  return own.record->id + "/device=" + (with_host ? own.run->host + ":" : "") +
         (by_uuid ? own.model->uuid : own.record->device);
}

std::vector<BenchRows> rows_by_bench(const Results& results) {
  std::vector<BenchRows> benches;
  std::unordered_map<std::string, std::size_t> places;
  const auto name = [](const CaseRecord& record) { return record.bench; };
  for (const Records& records : group_by(addresses(results.cases), name)) {
    places.emplace(records.front()->bench, benches.size());
    benches.push_back(fold_bench(results, records));
  }
  for (BenchRows& bench : benches) {
    const auto holder = places.find(bench.bench.baseline_holder());
    if (bench.bench.baseline.empty() || holder == places.end()) continue;
    add_speed_ups(bench, benches[holder->second]);
  }
  return benches;
}

BenchRows rows_of_bench(const Results& results, const std::string& name) {
  BenchRows bench = fold_named_bench(results, name);
  if (!bench.bench.baseline.empty()) {
    add_speed_ups(bench, fold_named_bench(results, bench.bench.baseline_holder()));
  }
  return bench;
}

std::vector<Row> table_rows(const Results& results, const BenchRows& bench) {
  const auto case_on_model = [&](const Row& row) {
    return row.record->id + '\n' + analysis::model_identity(results, *row.record);
  };
  const auto outcome = [](const Row& row) {
    return name_of(row.record->status) + (row.as_expected ? "" : "!") + (row.time ? "" : "-");
  };
  std::vector<const Row*> ran = addresses(bench.rows);
  std::erase_if(ran, [](const Row* row) { return row->record->status == Status::skipped; });
  std::vector<Row> rows;
  for (const std::vector<const Row*>& devices : group_by(ran, case_on_model)) {
    if (devices.size() <= most_devices_listed) {
      for (const Row* row : devices) rows.push_back(*row);
    } else {
      for (const auto& alike : group_by(devices, outcome)) rows.push_back(fold_devices(alike));
    }
  }
  return rows;
}

}  // namespace gpuhost::report
