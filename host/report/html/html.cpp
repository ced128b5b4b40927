#include <fmt/core.h>

#include <future>

#include "core/strings.hpp"
#include "report/formats/escape.hpp"
#include "report/formats/formats.hpp"
#include "report/formats/text.hpp"
#include "report/html/page_data.hpp"
#include "report/html/page_files.hpp"
#include "report/model/labels.hpp"

namespace gpuhost::report {
namespace {

constexpr std::string_view page = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<pre id="plain">{plain}</pre>
<svg id="prototype" hidden></svg>
<script id="data" type="application/json">{data}</script>
<script>
{script}</script>
</body>
</html>
)";

// For viewers that run no scripts, as those of many CI systems. The script removes it.
std::string plain_report(const Results& results) {
  constexpr std::size_t most_cases = 5000;
  if (results.cases.size() <= most_cases) return text_report(results, {});
  return text_heading(results, {}) + text_summary(results, {}, true);
}

}  // namespace

std::string html_report(const Results& results) {
  std::future<std::string> plain = std::async([&] { return escape_xml(plain_report(results)); });
  // In JSON a "<" stands only in strings; with none left, nothing can end the element.
  const std::string data = replace_all(page_data(results, rows_by_bench(results)), "<", "\\u003c");
  return fmt::format(page, fmt::arg("title", escape_xml(printable(report_title(results)))),
                     fmt::arg("style", page_style), fmt::arg("script", page_script),
                     fmt::arg("plain", plain.get()), fmt::arg("data", data));
}

}  // namespace gpuhost::report
