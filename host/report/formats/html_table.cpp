#include "report/formats/html_table.hpp"

#include <fmt/core.h>

#include "report/formats/escape.hpp"

namespace gpuhost::report {

// A notebook styles the table. MathJax would take a pair of dollar signs for a formula.
std::string html_table(const Section& section) {
  const std::vector<Column>& columns = section.table.columns;
  const auto cell = [](const char* tag, const Column& column, const Text& text) {
    return fmt::format(R"(<{0} style="text-align:{1}{2}">{3}</{0}>)", tag,
                       column.right_aligned ? "right" : "left",
                       text.tone == Tone::bad      ? ";color:#d1242f"
                       : text.tone == Tone::strong ? ";font-weight:bold"
                                                   : "",
                       escape_xml(text.text));
  };
  std::string out =
      fmt::format(R"(<div class="tex2jax_ignore mathjax_ignore"><p>{}</p><table><thead><tr>)",
                  escape_xml(section.facts));
  for (const Column& column : columns) out += cell("th", column, {column.title});
  out += "</tr></thead><tbody>\n";
  for (const TableRow& row : section.table.rows) {
    out += "<tr>";
    for (std::size_t i = 0; i < columns.size(); ++i) out += cell("td", columns[i], row.cells[i]);
    out += "</tr>\n";
    for (const Text& remark : row.remarks) {
      out += fmt::format("<tr><td colspan=\"{}\" style=\"text-align:left\">{}</td></tr>\n",
                         columns.size(), escape_xml(remark.text));
    }
  }
  out += "</tbody></table>";
  for (const std::string& footnote : section.footnotes)
    out += fmt::format("<div><small>{}</small></div>", escape_xml(footnote));
  return out + "</div>";
}

}  // namespace gpuhost::report
