// A suite for each bench. A test fails if its case was not as expected, whatever the status.
#include <fmt/core.h>

#include "core/strings.hpp"
#include "core/units.hpp"
#include "report/formats/escape.hpp"
#include "report/formats/formats.hpp"
#include "report/model/contents.hpp"
#include "report/model/labels.hpp"

namespace gpuhost::report {
namespace {

struct Tally {
  std::size_t tests = 0, failures = 0, skipped = 0;

  void add(const Row& row) {
    ++tests;
    if (!row.as_expected) {
      ++failures;
    } else if (row.record->status == Status::skipped) {
      ++skipped;
    }
  }

  std::string attributes() const {
    return fmt::format(R"(tests="{}" failures="{}" errors="0" skipped="{}")", tests, failures,
                       skipped);
  }
};

std::string attribute(const std::string& text) { return escape_xml(printable(text)); }

std::string outcome(const Row& row) {
  std::string text = name_of(row.record->status);
  const char* separator = ": ";
  for (const Text& complaint : complaints(row)) {
    text += separator + complaint.text;
    separator = "; ";
  }
  return text;
}

std::vector<std::string> detail_lines(const Row& row) {
  std::vector<std::string> lines = caveats(row);
  if (row.time) {
    std::string figures = "median " + show_duration(row.time->median_ns);
    if (row.call_ns > 0) figures += ", per call " + show_duration(row.call_ns);
    if (row.peak_bytes) figures += ", memory " + show_bytes(*row.peak_bytes);
    lines.insert(lines.begin(), figures);
  }
  if (row.as_expected && failed(*row.record)) lines.push_back("as expected, " + outcome(row));
  for (const auto& [finding, record] : row.findings)
    lines.push_back(finding->code + ": " + finding->text);
  if (!row.record->output.empty()) lines.push_back(row.record->output);
  return lines;
}

std::string test_case(const Row& row, const std::string& name) {
  std::string out = fmt::format(R"(    <testcase classname="{}" name="{}")",
                                attribute(row.record->bench), attribute(name));
  if (row.time) out += fmt::format(R"( time="{:.9f}")", row.time->median_ns / 1e9);
  out += ">\n";
  if (!row.as_expected) {
    out +=
        fmt::format("      <failure type=\"{}\" message=\"{}\">{}</failure>\n",
                    name_of(row.record->status), attribute(outcome(row)), escape_xml(outcome(row)));
  } else if (row.record->status == Status::skipped) {
    out += fmt::format("      <skipped message=\"{}\"/>\n", attribute(row.record->message));
  }
  const std::string said = join(detail_lines(row), "\n");
  if (!said.empty()) out += "      <system-out>" + escape_xml(said) + "</system-out>\n";
  return out + "    </testcase>\n";
}

// Results that lack cases must not pass for a whole run.
std::string warnings_suite(const Results& results, Tally& total) {
  const std::size_t failures = results.complete ? 0 : 1;
  total.tests += failures;
  total.failures += failures;
  const char* test = results.complete ? "" : R"(    <testcase classname="warnings" name="complete">
      <failure type="incomplete" message="the results are incomplete"/>
    </testcase>
)";
  return fmt::format(
      "  <testsuite name=\"warnings\" {}>\n{}    <system-err>{}</system-err>\n  </testsuite>\n",
      Tally{failures, failures}.attributes(), test, escape_xml(join(results.warnings, "\n")));
}

}  // namespace

std::string junit_report(const Results& results) {
  const bool with_host = several_hosts(results);
  Tally total;
  std::string suites;
  for (const BenchRows& bench : rows_by_bench(results)) {
    Tally tally;
    std::string tests;
    for (std::size_t i = 0; i < bench.rows.size(); ++i) {
      tally.add(bench.rows[i]);
      total.add(bench.rows[i]);
      tests += test_case(bench.rows[i], unique_name(bench, i, with_host));
    }
    suites += fmt::format("  <testsuite name=\"{}\" {}>\n{}  </testsuite>\n",
                          attribute(bench.bench.name), tally.attributes(), tests);
  }
  if (!results.warnings.empty()) suites += warnings_suite(results, total);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\" {}>\n{}</testsuites>\n",
      attribute(report_title(results)), total.attributes(), suites);
}

}  // namespace gpuhost::report
