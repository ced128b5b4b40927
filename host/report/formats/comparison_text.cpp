#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "core/strings.hpp"
#include "core/units.hpp"
#include "report/formats/comparison.hpp"
#include "report/formats/escape.hpp"
#include "report/formats/markdown.hpp"
#include "report/formats/terminal.hpp"
#include "report/model/contents.hpp"

namespace gpuhost::report {
namespace {

using Cases = std::span<const analysis::ComparedCase>;

Text verdict_cell(const analysis::ComparedCase& compared) {
  const analysis::Verdict verdict = compared.verdict;
  if (analysis::is_regression(verdict)) return {name_of(verdict), Tone::bad};
  if (verdict == analysis::Verdict::faster || verdict == analysis::Verdict::fixed)
    return {name_of(verdict), Tone::good};
  return {name_of(verdict),
          verdict == analysis::Verdict::inconclusive ? Tone::warning : Tone::plain};
}

Text summary_cell(const std::optional<analysis::CaseSummary>& summary) {
  if (!summary) return {};
  return {summary->is_timed() ? show_duration(summary->median_ns)
                              : name_of(summary->record->status)};
}

std::string show_ratio(double ratio) {
  return ratio >= 0.1 && ratio < 10 ? fmt::format("{:.3f}", ratio) : show_number(ratio);
}

std::string show_interval(const analysis::Ratio& ratio) {
  constexpr double widest = 100;
  return ratio.high > widest * ratio.low ? "very wide"
                                         : show_ratio(ratio.low) + "-" + show_ratio(ratio.high);
}

// What has changed for a caller, beyond the device's time.
std::vector<Text> callers_changes(const analysis::Comparison& comparison,
                                  const analysis::ComparedCase& compared) {
  std::vector<Text> lines;
  if (const auto& ratio = compared.call_ratio; ratio && (comparison.calls_may_be_slower(compared) ||
                                                         ratio->shift == analysis::Shift::faster)) {
    lines.push_back({fmt::format("each call took {}, and takes {} (ratio {}, interval {})",
                                 show_duration(compared.before->call_ns),
                                 show_duration(compared.after->call_ns),
                                 show_ratio(ratio->estimate), show_interval(*ratio))});
  }
  if (compared.holds_more_memory) {
    lines.push_back({fmt::format("a launch held {} of memory, and holds {}",
                                 show_bytes(compared.before->peak_bytes.value_or(0)),
                                 show_bytes(compared.after->peak_bytes.value_or(0)))});
  }
  return lines;
}

Table table_of(const analysis::Comparison& comparison, Cases cases) {
  using Case = const analysis::ComparedCase&;
  Table table;
  const auto add = [&](Column column, auto cell) {
    std::vector<Text> cells(cases.size());
    std::ranges::transform(cases, cells.begin(), cell);
    table.add(std::move(column), std::move(cells));
  };
  add({"case", Role::key, false}, [](Case c) { return Text{c.id}; });
  add({"device", Role::key, false}, [](Case c) { return Text{c.device}; });
  // The times give way to long ids, so that a verdict stays on the line of its case.
  add({"old", Role::spare}, [](Case c) { return summary_cell(c.before); });
  add({"new", Role::spare}, [](Case c) { return summary_cell(c.after); });
  add({"ratio"}, [](Case c) { return Text{c.ratio ? show_ratio(c.ratio->estimate) : ""}; });
  add({"interval"},
      [](Case c) { return Text{c.ratio ? show_interval(*c.ratio) : "", Tone::faint}; });
  add({"verdict", Role::figure, false}, verdict_cell);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    constexpr std::size_t longest_remark = 300;
    table.rows[i].remarks = callers_changes(comparison, cases[i]);
    const analysis::Verdict verdict = cases[i].verdict;
    if (verdict != analysis::Verdict::broken && verdict != analysis::Verdict::unexpected) continue;
    std::string remark = name_of(cases[i].after->record->status);
    for (const Text& complaint : complaints(*cases[i].after)) remark += ": " + complaint.text;
    if (cases[i].after->record->status == Status::skipped)
      remark += ": " + cases[i].after->record->message;
    if (remark.size() > longest_remark) {
      remark.replace(std::min(remark.rfind(' ', longest_remark), longest_remark), remark.size(),
                     " ...");
    }
    table.rows[i].remarks.push_back({remark});
  }
  return table;
}

Text headline(const analysis::Comparison& comparison) {
  std::vector<std::string> counts;
  for (const std::string_view name : names_of<analysis::Verdict>) {
    const std::size_t count = comparison.count(*named<analysis::Verdict>(name));
    if (count > 0) counts.push_back(fmt::format("{} {}", count, name));
  }
  const std::string tally = fmt::format(" in {}{}{}", counted(comparison.cases.size(), "case"),
                                        counts.empty() ? "" : ": ", join(counts, ", "));
  if (const std::size_t regressions = comparison.regressions(); regressions != 0) {
    return {counted(regressions, "regression") + tally, Tone::bad};
  }
  if (comparison.timed() == 0) return {"No times to compare" + tally, Tone::bad};
  const auto doubtful = std::ranges::count_if(
      comparison.cases, [&](const auto& one) { return comparison.may_be_slower(one); });
  if (doubtful == 0) return {"No regression" + tally, Tone::good};
  return {fmt::format("{} past the threshold, and not settled,{}", counted(doubtful, "estimate"),
                      tally),
          Tone::warning};
}

std::vector<std::string> method_notes(const analysis::Comparison& comparison) {
  const std::size_t timed = comparison.timed();
  const auto by_floor =
      static_cast<std::size_t>(std::ranges::count_if(comparison.cases, [](const auto& one) {
        return one.ratio && one.ratio->basis == analysis::Basis::floor;
      }));
  if (timed == 0) return {};
  std::vector<std::string> notes{
      fmt::format("The ratio is new time over old, and the threshold is {:g}%. The intervals hold "
                  "together with "
                  "{:g}% confidence.",
                  100 * comparison.thresholds.time, 100 * analysis::joint_confidence)};
  if (std::ranges::any_of(comparison.cases, [](const auto& one) { return !!one.call_ratio; })) {
    notes.push_back(fmt::format(
        "The threshold is {:g}% for the time of each call, and {:g}% for a launch's memory.",
        100 * comparison.thresholds.call, 100 * comparison.thresholds.memory));
  }
  const auto plain = [](const analysis::ComparedCase& one) {
    return (one.verdict == analysis::Verdict::slower || one.verdict == analysis::Verdict::faster) &&
           one.ratio->low <= 1 && one.ratio->high >= 1;
  };
  if (std::ranges::any_of(comparison.cases, plain)) {
    notes.push_back(fmt::format(
        "Repeats that lie {:g} times apart count as a change, however wide the interval.",
        analysis::plain_ratio));
  }
  if (by_floor < timed) {
    notes.emplace_back(
        "Old and new are the medians of the repeats; the ratio is of their geometric means.");
  }
  if (by_floor > 0) {
    const analysis::Floor gpu = analysis::floor_for(DeviceKind::cuda, analysis::Basis::floor);
    const analysis::Floor cpu = analysis::floor_for(DeviceKind::cpu, analysis::Basis::floor);
    notes.push_back(fmt::format(
        "{} had too few repeats to show the spread between processes, so a floor stands in for it: "
        "{:g}% and {} on a GPU, {:g}% and {} on the CPU. Run both with --repeat 5 to measure it.",
        counted(by_floor, "case"), 100 * gpu.share, show_duration(gpu.fixed_ns), 100 * cpu.share,
        show_duration(cpu.fixed_ns)));
  } else if (comparison.count(analysis::Verdict::inconclusive) > 0) {
    notes.emplace_back("More repeats, or a larger threshold, would settle the inconclusive cases.");
  }
  return notes;
}

// GitHub takes a comment of at most 65,536 characters.
std::string markdown_cases(const analysis::Comparison& comparison, const std::string& title,
                           Cases cases) {
  constexpr std::size_t most_rows = 200, most_bytes = 28'000;
  for (std::size_t shown = std::min(cases.size(), most_rows);; shown /= 2) {
    std::string out = markdown_section(
        {.title = title, .table = table_of(comparison, cases.first(shown))}, "####");
    if (out.size() > most_bytes && shown > 1) continue;
    if (shown < cases.size()) out += fmt::format("And {} more.\n\n", cases.size() - shown);
    return out;
  }
}

}  // namespace

std::string comparison_text(const analysis::Comparison& comparison, TextStyle style) {
  std::string out = terminal_table(table_of(comparison, comparison.cases), style);
  if (!out.empty()) out += '\n';
  for (const std::string& note : method_notes(comparison)) {
    out += terminal_paragraph({note, Tone::faint}, 0, style);
  }
  return out + terminal_paragraph(headline(comparison), 0, style);
}

std::string comparison_markdown(const analysis::Comparison& comparison) {
  std::string out = "### " + headline(comparison).text + "\n\n";
  for (const std::string& warning : comparison.warnings) {
    out += "> **Warning:** " + escape_markdown(warning) + "\n\n";
  }
  std::vector<analysis::ComparedCase> changed, rest;
  std::ranges::partition_copy(comparison.cases, std::back_inserter(changed),
                              std::back_inserter(rest), [&](const auto& one) {
                                return one.verdict < analysis::Verdict::inconclusive ||
                                       comparison.may_be_slower(one);
                              });
  if (!changed.empty()) out += markdown_cases(comparison, "Changes", changed);
  if (!rest.empty()) {
    out += fmt::format("<details><summary>{}</summary>\n\n{}</details>\n\n",
                       counted(rest.size(), changed.empty() ? "case" : "other case"),
                       markdown_cases(comparison, "No change found", rest));
  }
  for (const std::string& note : method_notes(comparison)) out += escape_markdown(note) + "\n\n";
  out.pop_back();
  return out;
}

}  // namespace gpuhost::report
