#include <fmt/core.h>
#include <unistd.h>

#include <charconv>

#include "analysis/fleet/read_together.hpp"
#include "analysis/searches.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/protected_files.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "report/formats/comparison.hpp"

namespace gpuhost::cli {
namespace {

enum class ComparisonFormat { text, markdown, json };

constexpr auto enum_names(ComparisonFormat) {
  return std::to_array<std::string_view>({"text", "markdown", "json"});
}

void read_threshold(const Arguments& arguments, const char* option, double& share) {
  constexpr double most_percent = 1e6;
  if (!arguments.has(option)) return;
  const std::string text = arguments.value(option).value_or("");
  const char* const last = text.data() + text.size();
  double percent = 0;
  const auto [end, error] = std::from_chars(text.data(), last, percent);
  const std::string_view unit(end, last);
  const bool in_range = percent >= 0 && percent <= most_percent;  // false for NaN
  const bool is_percentage = unit.empty() || unit == "%" || unit == " %";
  if (error != std::errc() || !in_range || !is_percentage) {
    throw InputError(fmt::format("--{} takes a percentage of 0 or more, such as 2%, not \"{}\"",
                                 option, printable(text)));
  }
  share = percent / 100;
}

ComparisonFormat choose_format(const std::optional<std::string>& asked, const std::string& output) {
  if (!asked) {
    if (output.ends_with(".json")) return ComparisonFormat::json;
    return output.ends_with(".md") ? ComparisonFormat::markdown : ComparisonFormat::text;
  }
  if (const auto format = named<ComparisonFormat>(*asked == "md" ? "markdown" : *asked))
    return *format;
  throw InputError(fmt::format(
      "there is no format \"{}\"{}", printable(*asked),
      suggestion(*asked, {names_of<ComparisonFormat>.begin(), names_of<ComparisonFormat>.end()})));
}

std::string render(const analysis::Comparison& comparison, ComparisonFormat format,
                   const std::string& output) {
  if (format == ComparisonFormat::json) return report::comparison_json(comparison);
  if (format == ComparisonFormat::markdown) return report::comparison_markdown(comparison);
  return report::comparison_text(
      comparison, output == "-" ? report::style_for(STDOUT_FILENO) : report::TextStyle());
}

Results read_compared(const std::string& path) {
  Results results = analysis::read_together({path}, results::Samples::drop);
  analysis::fold_searches(results);
  return results;
}

Exit compare_files(const Arguments& arguments) {
  analysis::Thresholds thresholds;
  read_threshold(arguments, "threshold", thresholds.time);
  read_threshold(arguments, "call-threshold", thresholds.call);
  read_threshold(arguments, "memory-threshold", thresholds.memory);
  const std::string output = arguments.value("out").value_or("-");
  const ComparisonFormat format = choose_format(arguments.value("format"), output);
  protect_from_reports(output);
  if (arguments.operands[0] == "-" && arguments.operands[1] == "-") {
    throw InputError("only one of OLD and NEW can be standard input");
  }

  const Results before = read_compared(arguments.operands[0]);
  const Results after = read_compared(arguments.operands[1]);
  for (const Results* results : {&before, &after}) protect_inputs(output, *results);
  const analysis::Comparison comparison = analysis::compare(before, after, thresholds);
  for (const std::string& warning : comparison.warnings) warn(warning);
  write_output(output, render(comparison, format, output));
  if (comparison.regressions() != 0) return Exit::unexpected;
  return comparison.timed() == 0 ? Exit::nothing_ran : Exit::ok;
}

}  // namespace

Command compare_command() {
  return {
      .name = "compare",
      .operands = "OLD NEW",
      .min_operands = 2,
      .max_operands = 2,
      .completion = {Completion::Kind::files},
      .summary = "Compare two results files, and exit with 1 on a regression.",
      .details =
          "Cases are paired by id. A regression is a case that has become slower, takes longer for "
          "each call, holds more memory, fails or is missing. A slowdown counts only if it is past "
          "the threshold and stands out from the noise, so make both runs with --repeat. It exits "
          "with 3 if no case has a time in both files.",
      .options = {{"threshold", "PERCENT",
                   "the least change in a case's time that counts (default 2%)"},
                  {"call-threshold", "PERCENT",
                   "the least rise that counts in the time per call, which includes the host's "
                   "work and so is noisier (default 50%)"},
                  {"memory-threshold", "PERCENT",
                   "the least rise that counts in the peak memory of a launch (default 5%)"},
                  {"format",
                   "FORMAT",
                   "text, markdown (sized for a pull request's comment) or json (default: by the "
                   "ending of --out, or else text)",
                   {Completion::Kind::words, {"text", "markdown", "json"}}},
                  {"out,o",
                   "FILE",
                   "write to FILE instead of standard output",
                   {Completion::Kind::files}}},
      .examples = {"gpuhost compare main.jsonl branch.jsonl",
                   "gpuhost compare main.jsonl branch.jsonl --threshold 5% -o comment.md"},
      .run = compare_files,
  };
}

}  // namespace gpuhost::cli
