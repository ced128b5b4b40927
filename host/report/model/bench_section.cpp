// One bench's table, with its heading, remarks and footnotes.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/contrast.hpp"
#include "analysis/identity.hpp"
#include "core/strings.hpp"
#include "report/model/columns.hpp"
#include "report/model/contents.hpp"
#include "report/model/grades.hpp"
#include "report/model/labels.hpp"

namespace gpuhost::report {
namespace {

Text status_cell(const Row& row) {
  const std::string status = name_of(row.record->status);
  if (row.record->grade && failed(*row.record)) return {graded_status(*row.record), Tone::bad};
  if (!row.as_expected) return {status + " (unexpected)", Tone::bad};
  if (failed(*row.record)) return {status + " (expected)", Tone::warning};
  return {status, Tone::good};
}

bool had_inputs(const Row& row, Inputs inputs) {
  return row.time && row.record->inputs && *row.record->inputs == inputs;
}

// Each caveat becomes a footnote, and its number follows the status of the rows that it is about.
void add_status_column(Section& section, const std::vector<Row>& rows, bool mark_fixed) {
  std::map<std::string, std::string> numbers;
  std::vector<Text> cells;
  for (const Row& row : rows) {
    std::vector<std::string> marks;
    std::vector<std::string> sentences = caveats(row);
    if (mark_fixed && had_inputs(row, Inputs::fixed))
      sentences.emplace_back("fixed inputs: every launch had the same");
    for (const std::string& caveat : sentences) {
      const auto [entry, is_new] = numbers.try_emplace(caveat, std::to_string(numbers.size() + 1));
      if (is_new) section.footnotes.push_back(fmt::format("[{}] {}", entry->second, caveat));
      marks.push_back(entry->second);
    }
    cells.push_back(status_cell(row));
    if (!marks.empty()) cells.back().text += " [" + join(marks, ",") + "]";
  }
  section.table.add({"status", Role::figure, false}, std::move(cells));
}

std::optional<Text> why_behind_baseline(const Row& row) {
  constexpr double far_behind = 1 / 1.5;
  if (!row.time || row.time->baseline == nullptr || row.time->speed_up > far_behind) return {};
  const CaseRecord& baseline = *row.time->baseline;
  if (row.record->counters.empty() || baseline.counters.empty()) return {};
  const std::vector<std::string> phrases = analysis::contrast(*row.record, baseline);
  return Text{fmt::format("against {}: {}", baseline.variant,
                          phrases.empty() ? "no counter differs much" : join(phrases, "; ")),
              Tone::faint};
}

std::vector<Text> remarks(const Results& results, const Row& row) {
  std::vector<Text> lines = complaints(row);
  if (row.devices > 1 && !lines.empty()) {
    std::set<std::string> places;
    for (const CaseRecord* record : row.repeats) {
      places.insert(device_label(results.runs[record->run].host, record->device, true));
    }
    lines.push_back({"on " + first_few({places.begin(), places.end()}, 4), Tone::faint});
  }
  if (const auto contrast = why_behind_baseline(row)) lines.push_back(*contrast);
  for (const ListEntry& entry : row.record->autotuned) {
    if (entry.values == row.record->tuning) continue;  // which has its own column
    lines.push_back(
        {fmt::format("{} ran with {}", entry.kernel, show_values(entry.values)), Tone::faint});
  }
  std::ranges::move(last_output(*row.record), std::back_inserter(lines));
  return lines;
}

// Points are set apart only where each has enough rows to make a block.
void mark_groups(Table& table, const std::vector<Row>& rows) {
  std::vector<std::size_t> starts;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (analysis::point_of(*rows[i].record) != analysis::point_of(*rows[i - 1].record))
      starts.push_back(i);
  }
  if (rows.size() < 3 * (starts.size() + 1)) return;
  for (const std::size_t start : starts) table.rows[start].starts_group = true;
}

void explain_spread(Section& section, const std::vector<Row>& rows) {
  std::size_t repeats = 1;
  bool devices = false;
  for (const Row& row : rows) {
    if (!row.time) continue;
    if (row.devices == 1) repeats = std::max(repeats, row.time->medians);
    devices = devices || row.devices > 1;
  }
  if (repeats > 1) {
    section.footnotes.push_back(fmt::format(
        "The median is over {} repeats, and the spread is half the range of their medians.",
        repeats));
  }
  if (devices) {
    section.footnotes.emplace_back(
        "The median is over the devices, and the spread reaches the fastest and the slowest.");
  }
}

// The summary gives the reasons, once for all benches.
void mention_skipped(Section& section, const BenchRows& bench) {
  std::size_t count = 0;
  std::vector<std::string> variants;
  for (const Row& row : bench.rows) {
    if (row.record->status != Status::skipped) continue;
    ++count;
    add_once(variants, row.record->variant);
  }
  if (count == 0) return;
  section.footnotes.push_back(
      fmt::format("{} skipped: {}", counted(count, "case"), first_few(variants, 8)));
}

}  // namespace

Section bench_section(const Results& results, const BenchRows& bench,
                      const std::vector<Row>& rows) {
  Section section{.title = bench.bench.name, .note = bench.bench.note};
  std::vector<std::string> facts = add_key_columns(section.table, rows, several_hosts(results));
  if (!bench.bench.plugin.empty() && bench.bench.plugin != bench.bench.name) {
    facts.insert(facts.begin(), bench.bench.plugin);
  }
  if (std::ranges::any_of(rows, [](const Row& row) { return row.time && row.time->speed_up; })) {
    const std::string& holder = bench.bench.baseline_bench;
    facts.push_back("baseline " + (holder.empty() ? "" : holder + "/") + bench.bench.baseline);
  }
  const auto any_had = [&](Inputs inputs) {
    return std::ranges::any_of(rows, [&](const Row& row) { return had_inputs(row, inputs); });
  };
  if (any_had(Inputs::fixed) && !any_had(Inputs::fresh)) facts.emplace_back("fixed inputs");
  section.facts = join(facts, "; ");

  add_status_column(section, rows, any_had(Inputs::fresh));
  add_figure_columns(section.table, rows);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    section.table.rows[i].remarks = remarks(results, rows[i]);
  }
  mark_groups(section.table, rows);
  explain_spread(section, rows);
  mention_skipped(section, bench);
  return section;
}

}  // namespace gpuhost::report
