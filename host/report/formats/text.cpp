#include "report/formats/text.hpp"

#include <unistd.h>

#include <string_view>

#include "core/strings.hpp"
#include "report/formats/terminal.hpp"
#include "report/model/contents.hpp"
#include "report/model/kernels.hpp"

namespace gpuhost::report {
namespace {

std::string bench_text(const Results& results, const BenchRows& bench, TextStyle style) {
  if (bench.rows.empty()) return "";
  const std::vector<Row> rows = table_rows(results, bench);
  std::string out = '\n' + terminal_section(bench_section(results, bench, rows), style);
  for (const Section& section : kernel_sections(rows))
    out += '\n' + terminal_section(section, style);
  return out;
}

std::string summary_text(const Results& results, const std::vector<BenchRows>& benches,
                         TextStyle style, bool with_messages = false) {
  std::string out;
  for (const Section& section :
       summary_sections(results, benches, {.with_messages = with_messages})) {
    out += '\n' + terminal_section(section, style);
  }
  return out + '\n' + terminal_paragraph(verdict(results, benches), 0, style);
}

}  // namespace

TextStyle style_for(int fd) {
  return {.color =
              isatty(fd) == 1 && environment("NO_COLOR").empty() && environment("TERM") != "dumb"};
}

std::string text_heading(const Results& results, TextStyle style) {
  return terminal_section(heading_section(results), style);
}

std::string text_bench(const Results& results, const std::string& bench, TextStyle style) {
  return bench_text(results, rows_of_bench(results, bench), style);
}

std::string text_summary(const Results& results, TextStyle style, bool with_messages) {
  return summary_text(results, rows_by_bench(results), style, with_messages);
}

std::string text_body(const Results& results, TextStyle style) {
  const std::vector<BenchRows> benches = rows_by_bench(results);
  std::string out;
  for (const BenchRows& bench : benches) out += bench_text(results, bench, style);
  return out + summary_text(results, benches, style);
}

std::string text_report(const Results& results, TextStyle style) {
  return text_heading(results, style) + text_body(results, style);
}

}  // namespace gpuhost::report
