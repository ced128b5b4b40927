#include "report/model/configurations.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/strings.hpp"
#include "core/units.hpp"
#include "report/model/contents.hpp"
#include "report/model/labels.hpp"
#include "report/model/search_section.hpp"

namespace gpuhost::report {
namespace {

Text fate_cell(const Tried& one) {
  const bool in_finals = one.record->candidate->stage == Stage::final;
  return {fate_of(*one.record) + (in_finals ? " in the finals" : ""),
          one.wrong() ? Tone::bad : Tone::warning};
}

// One whose time cannot be trusted has no message, and its findings say why.
std::vector<Text> reasons_for(const CaseRecord& record) {
  std::vector<Text> lines;
  for (std::string& line : split(record.message, '\n')) {
    if (!line.empty()) lines.push_back({std::move(line)});
  }
  if (record.status == Status::ok) {
    for (const Finding& finding : record.findings) lines.push_back({finding.text});
  }
  std::ranges::move(last_output(record), std::back_inserter(lines));
  return lines;
}

}  // namespace

std::optional<std::string> Tried::setting(const std::string& tunable) const {
  const auto own = std::ranges::find(record->tuning, tunable, &Param::name);
  if (own == record->tuning.end()) return std::nullopt;
  return show_value(own->value);
}

std::vector<Tried> configurations_of(const analysis::SearchSummary& search) {
  std::vector<Tried> all;
  all.reserve(search.trials.size());
  for (const CaseRecord* trial : search.trials) all.push_back({all.size() + 1, trial});
  for (const analysis::Finalist& finalist : search.finalists) {
    if (!finalist.disqualified()) continue;
    const auto same = [&](const Tried& one) { return one.record->id == finalist.record->id; };
    if (const auto own = std::ranges::find_if(all, same); own != all.end()) {
      own->record = finalist.record;
    } else {
      all.push_back({0, finalist.record});
    }
  }
  return all;
}

std::vector<std::string> tunables_of(const std::vector<Tried>& configurations) {
  std::vector<std::string> names;
  for (const Tried& one : configurations) {
    for (const Param& tunable : one.record->tuning) add_once(names, tunable.name);
  }
  return names;
}

Table failures_table(const std::vector<Tried>& configurations) {
  std::vector<Tried> failures;
  std::ranges::copy_if(configurations, std::back_inserter(failures), &Tried::failed);
  std::ranges::stable_partition(failures, &Tried::wrong);
  const std::vector<std::string> tunables = tunables_of(failures);

  Table table;
  table.columns.push_back({"trial", Role::key});
  for (const std::string& name : tunables) table.columns.push_back({name, Role::key});
  table.columns.push_back({"outcome", Role::figure, false});
  for (const Tried& one : failures) {
    TableRow& row = table.rows.emplace_back();
    row.cells.push_back({one.trial > 0 ? std::to_string(one.trial) : ""});
    for (const std::string& name : tunables) row.cells.push_back({one.setting(name).value_or("")});
    row.cells.push_back(fate_cell(one));
    row.remarks = reasons_for(*one.record);
  }
  return table;
}

std::vector<FailedValue> values_that_always_failed(const std::vector<Tried>& configurations) {
  std::set<std::string> passing;
  for (const Tried& one : configurations) {
    if (one.passed()) passing.insert(show_values(one.record->tuning));
  }
  std::vector<Tried> sound;
  std::ranges::copy_if(configurations, std::back_inserter(sound), [&](const Tried& one) {
    const std::vector<Param>& twin = one.record->candidate->same_code_as;
    return one.passed() || (!twin.empty() && passing.contains(show_values(twin)));
  });

  std::vector<FailedValue> values;
  for (const std::string& name : tunables_of(configurations)) {
    std::map<std::optional<std::string>, std::size_t> failures;
    for (const Tried& one : configurations) {
      if (one.failed()) ++failures[one.setting(name)];
    }
    for (const Tried& one : sound) failures.erase(one.setting(name));
    for (const auto& [value, count] : failures) values.push_back({name, value, count});
  }
  return values;
}

}  // namespace gpuhost::report
