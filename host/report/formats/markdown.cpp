#include "report/formats/markdown.hpp"

#include <algorithm>

#include "core/strings.hpp"
#include "report/formats/escape.hpp"
#include "report/formats/formats.hpp"
#include "report/model/contents.hpp"
#include "report/model/kernels.hpp"

namespace gpuhost::report {
namespace {

std::string marked(const Text& text) {
  std::string safe = escape_markdown(text.text);
  safe.erase(safe.find_last_not_of(' ') + 1);
  return text.tone == Tone::bad && !safe.empty() ? "**" + safe + "**" : safe;
}

std::string table_line(const std::vector<std::string>& cells) {
  return "| " + join(cells, " | ") + " |\n";
}

// Remarks get a column, since Markdown has no cell that spans a row.
std::string markdown_table(const Table& table) {
  const bool has_remarks =
      std::ranges::any_of(table.rows, [](const TableRow& row) { return !row.remarks.empty(); });
  std::vector<std::string> titles, rules;
  for (const Column& column : table.columns) {
    titles.push_back(escape_markdown(column.title));
    rules.emplace_back(column.right_aligned ? "---:" : "---");
  }
  if (has_remarks) {
    titles.emplace_back("message");
    rules.emplace_back("---");
  }
  std::string out = table_line(titles) + table_line(rules);
  for (const TableRow& row : table.rows) {
    std::vector<std::string> cells(row.cells.size()), remarks(row.remarks.size());
    std::ranges::transform(row.cells, cells.begin(), marked);
    std::ranges::transform(row.remarks, remarks.begin(), marked);
    if (has_remarks) cells.push_back(join(remarks, "<br>"));
    out += table_line(cells);
  }
  return out;
}

}  // namespace

std::string markdown_section(const Section& section, const std::string& level) {
  std::string out = level + " " + escape_markdown(section.title) + "\n\n";
  for (const std::string* paragraph : {&section.facts, &section.note}) {
    if (!paragraph->empty()) out += escape_markdown(*paragraph) + "\n\n";
  }
  for (const Item& item : section.items) {
    out += "- " + marked(item.title) + '\n';
    for (const Text& line : item.lines) out += "  - " + marked(line) + '\n';
  }
  if (!section.items.empty()) out += '\n';
  if (!section.table.rows.empty()) out += markdown_table(section.table) + '\n';
  for (const std::string& footnote : section.footnotes) out += escape_markdown(footnote) + "\n\n";
  return out;
}

std::string markdown_report(const Results& results) {
  const std::vector<BenchRows> benches = rows_by_bench(results);
  std::string out = markdown_section(heading_section(results), "#");
  out += marked(verdict(results, benches)) + "\n\n";
  for (const BenchRows& bench : benches) {
    const std::vector<Row> rows = table_rows(results, bench);
    out += markdown_section(bench_section(results, bench, rows), "##");
    for (const Section& section : kernel_sections(rows)) out += markdown_section(section, "###");
  }
  for (const Section& section : summary_sections(results, benches)) {
    out += markdown_section(section, "##");
  }
  out.pop_back();
  return out;
}

}  // namespace gpuhost::report
