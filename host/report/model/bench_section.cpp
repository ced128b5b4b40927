#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "analysis/contrast.hpp"
#include "analysis/findings/findings.hpp"
#include "analysis/identity.hpp"
#include "analysis/rates.hpp"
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

std::string stand_in_timer(const CaseRecord& record) {
  if (record.timer == Timer::stream) {
    return "timed from its stream's start to its end, since the trace misses some of the launch";
  }
  if (record.timer == Timer::wall) {
    return record.activity
               ? "timed by the host's clock, since the trace misses work on another stream"
               : "timed by the host's clock, its own work included, since there is no trace";
  }
  return fmt::format("timed by {}, since the {} timer could not be used", name_of(record.timer),
                     name_of(record.timer_asked));
}

std::string ungated(analysis::Ungated cause) {
  constexpr const char* causes[] = {"the launch waits for the device", "the launch queue is full",
                                    "the launch is too slow to be queued ahead",
                                    "launches end faster than the host can queue them"};
  return fmt::format("ungated: {}, so host delays may be in the time",
                     causes[static_cast<int>(cause)]);
}

// Nothing if every launch was checked, and there is no more to say of that.
std::string how_checked(const CaseRecord& record) {
  if (record.checked == Checked::first_and_last)
    return "verified on the first and last launch only";
  if (record.checked == Checked::replay_end) {
    return "verified at the end of each graph replay, not after each launch";
  }
  if (record.checked == Checked::load_end) {
    return "verified on single launches before and after the load, and on the last one of it";
  }
  if (record.checked != Checked::every_launch) {
    return "verified in a way that this gpuhost does not know: " + record.checked.name();
  }
  const bool few =
      record.time && record.sampling && record.launches < record.sampling->min_launches;
  if (!few || record.same_bits.value_or(true)) return "";
  return fmt::format(
      "its results differ between launches, and fewer than {} were checked; raise the "
      "budget to look for races",
      record.sampling->min_launches);
}

// Why a speed-up compares unlike things; nothing if it does not.
std::string unlike_baseline(const CaseRecord& record, const CaseRecord& baseline) {
  if (is_sustained(record) != is_sustained(baseline))
    return "the speed-up is over a baseline under another load";
  if (&record == &baseline || is_sustained(record)) return "";
  if (std::ranges::count(baseline.findings, "clock_drift", &Finding::code) != 0) {
    return "the speed-up is over a baseline whose clock moved";
  }
  return analysis::clocks_differ(record, baseline)
             ? "the speed-up is over a baseline that ran at another clock"
             : "";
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

std::vector<std::string> timer_caveats(const CaseRecord& record) {
  std::vector<std::string> sentences;
  if (!record.time || record.timer == Timer::clock) return sentences;
  if (record.timer != record.timer_asked && !is_sustained(record))
    sentences.push_back(stand_in_timer(record));
  if (const auto cause = analysis::why_ungated(record)) sentences.push_back(ungated(*cause));
  return sentences;
}

std::vector<Text> complaints(const analysis::CaseSummary& row) {
  const Tone tone = row.as_expected ? Tone::warning : Tone::bad;
  std::vector<Text> lines;
  if (failed(*row.record)) {
    if (!row.record->message.empty()) lines.push_back({row.record->message, tone});
    const auto failures = static_cast<std::size_t>(
        std::ranges::count_if(row.repeats, [](const CaseRecord* one) { return failed(*one); }));
    if (failures < row.repeats.size()) {
      lines.push_back({fmt::format("in {} of {} repeats", failures, row.repeats.size()), tone});
    }
    return lines;
  }
  const auto missed = std::ranges::find_if(
      row.repeats, [](const CaseRecord* record) { return !record->missed_bounds.empty(); });
  if (missed != row.repeats.end()) {
    for (const std::string& bound : (*missed)->missed_bounds) lines.push_back({bound, tone});
  } else if (!row.as_expected && row.record->status == Status::ok) {
    lines.push_back({"it passed, but the scenario expects it to fail", tone});
  }
  return lines;
}

std::vector<Text> last_output(const CaseRecord& record) {
  constexpr std::size_t most_lines = 10;
  if (!failed(record)) return {};
  std::vector<std::string> output = split(record.output, '\n');
  std::erase(output, "");
  std::vector<Text> lines;
  for (std::size_t i = output.size() - std::min(output.size(), most_lines); i < output.size(); ++i)
    lines.push_back({"| " + output[i], Tone::faint});
  return lines;
}

std::vector<std::string> caveats(const Row& row) {
  std::vector<std::string> sentences;
  for (const CaseRecord* record : row.repeats) {
    if (row.record->status != Status::ok || record->status != Status::ok) continue;
    for (const std::string& caveat : timer_caveats(*record)) add_once(sentences, caveat);
    add_once(sentences, how_checked(*record));
    if (record->own_reference)
      add_once(sentences, "it is the reference, so it was compared only with itself");
  }
  if (row.time && row.model != nullptr && row.time->flop_peak_share > 1 + steady_clock &&
      row.time->flop_peak_share <= analysis::flop_headroom(*row.record, *row.model)) {
    sentences.push_back(
        fmt::format("the peak is the usual one for {}, which this card's tensor cores can double",
                    row.record->flop_type));
  }
  if (row.time && row.time->baseline != nullptr)
    sentences.push_back(unlike_baseline(*row.record, *row.time->baseline));
  std::erase(sentences, "");
  for (const auto& [finding, record] : row.findings) {
    if (!row.time || analysis::bearing_of(*finding, *record) != analysis::Bearing::doubt) continue;
    std::string title = analysis::finding_title(finding->code);
    title[0] = static_cast<char>(std::tolower(title[0]));
    sentences.push_back(finding->code + ": " + title);
  }
  if (row.record->status == Status::ok && !row.record->message.empty()) {
    sentences.push_back(row.record->message);
  }
  return sentences;
}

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
