#include "report/model/speed_ups.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "analysis/score.hpp"
#include "core/case_id.hpp"
#include "report/model/columns.hpp"

namespace gpuhost::report {
namespace {

using RowList = std::vector<const Row*>;

// The parameters on which a row and its baseline must agree: those that either bench sets and both
// plugins have. One that the baseline neither sets nor reads is left out.
std::set<std::string> matched_parameters(const std::vector<Row>& rows, const RowList& baselines) {
  std::set<std::string> names;
  const CaseRecord &ours = *rows.front().record, &theirs = *baselines.front()->record;
  for (const Row& row : rows) {
    for (const Param& param : row.record->params) names.insert(param.name);
  }
  std::erase_if(names, [&](const std::string& name) { return none_reads(baselines, name); });
  for (const Row* row : baselines) {
    for (const Param& param : row->record->params) names.insert(param.name);
  }
  std::erase_if(names, [&](const std::string& name) {
    return value_of(ours, name) == nullptr || value_of(theirs, name) == nullptr;
  });
  return names;
}

std::string point_among(const CaseRecord& record, const std::set<std::string>& names) {
  std::vector<Param> params;
  for (const std::string& name : names) {
    if (const Value* value = value_of(record, name)) params.push_back({name, *value});
  }
  return point_name(params, record.cache, record.timer_asked) + '\n';
}

}  // namespace

void add_speed_ups(BenchRows& bench, const BenchRows& holder) {
  RowList candidates;
  for (const Row& row : holder.rows) {
    if (row.record->variant == bench.bench.baseline) candidates.push_back(&row);
  }
  if (candidates.empty() || bench.rows.empty()) return;
  const std::set<std::string> names = matched_parameters(bench.rows, candidates);
  const auto on_cpu = [](const Row& row) { return row.record->device == "cpu"; };
  const auto side = [](const Row& row, bool cpu) {
    return row.run->host + (cpu ? "\n\nCPU" : "\n\nGPU");
  };

  // Where the baseline sweeps a parameter of its own, its best time stands.
  std::unordered_map<std::string, const Row*> baselines;
  for (const Row* row : candidates) {
    const std::string point = point_among(*row->record, names);
    const Row*& best = baselines[point + row->device];
    if (best == nullptr || (row->time && (!best->time || row->median_ns < best->median_ns)))
      best = row;
    const Row*& on_host = baselines[point + side(*row, on_cpu(*row))];
    if (best->time && (on_host == nullptr || on_host->device == best->device)) on_host = best;
  }
  for (Row& row : bench.rows) {
    if (!row.time || !(row.time->median_ns > 0)) continue;
    const std::string point = point_among(*row.record, names);
    const Row* found = baselines[point + row.device];
    if (found == nullptr) found = baselines[point + side(row, !on_cpu(row))];
    if (found == nullptr || !found->time) continue;
    row.time->baseline = found->record;
    if (row.record->grade) {
      row.time->speed_up = analysis::scored_ns(found->median_ns, found->call_ns) /
                           analysis::scored_ns(row.median_ns, row.call_ns);
      continue;
    }
    row.time->speed_up = found->time->median_ns / row.time->median_ns;
    // On the CPU a launch's time is that of its call.
    const auto call_ns = [&](const Row& one) { return on_cpu(one) ? one.median_ns : one.call_ns; };
    if (row.call_ns + found->call_ns > 0 && call_ns(row) > 0 && call_ns(*found) > 0)
      row.time->call_speed_up = call_ns(*found) / call_ns(row);
  }
}

}  // namespace gpuhost::report
