#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "analysis/fleet/read_together.hpp"
#include "analysis/searches.hpp"
#include "cli/command.hpp"
#include "cli/display.hpp"
#include "cli/output.hpp"
#include "cli/protected_files.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "report/formats/formats.hpp"
#include "report/formats/text.hpp"

namespace gpuhost::cli {
namespace {

namespace fs = std::filesystem;

struct Format {
  std::string_view name;
  std::string_view extensions;           // between spaces
  std::string (*write)(const Results&);  // null for text, which depends on where it goes
  results::Samples samples;
  bool lists_candidates = false;  // or else a search's winner stands for them
};

constexpr auto formats = std::to_array<Format>({
    {"text", ".txt .log", nullptr, results::Samples::drop},
    {"markdown", ".md .markdown", report::markdown_report, results::Samples::drop},
    {"csv", ".csv", report::csv_report, results::Samples::keep, true},
    {"json", ".json", report::json_report, results::Samples::keep, true},
    {"junit", ".xml", report::junit_report, results::Samples::drop},
    {"gbench", "", report::gbench_report, results::Samples::keep},
    {"html", ".html .htm", report::html_report, results::Samples::keep},
    {"winners", "", report::winners_json, results::Samples::drop},
    {"header", ".h .hpp .cuh", report::winners_header, results::Samples::drop},
});

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const Format& format : formats) names.emplace_back(format.name);
  return names;
}

const Format& format_named(const std::string& name) {
  const auto format = std::ranges::find(formats, name == "md" ? "markdown" : name, &Format::name);
  if (format != formats.end()) return *format;
  throw InputError(
      fmt::format("there is no format \"{}\"{}", name, suggestion(name, format_names())));
}

const Format& format_for(const std::string& path) {
  std::string extension = fs::path(path).extension();
  if (extension.empty()) return formats.front();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const Format& format : formats) {
    if (std::ranges::count(split(format.extensions, ' '), extension) > 0) return format;
  }
  throw InputError(fmt::format("{}: the name does not say which format; give --format, one of {}",
                               path, join(format_names(), ", ")));
}

// In the working folder, or in the one where a run puts them by default.
std::string newest_results() {
  std::vector<std::pair<fs::file_time_type, std::string>> files;
  for (const char* folder : {"gpuhost-results", "."}) {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      if (entry.path().extension() == ".jsonl")
        files.emplace_back(entry.last_write_time(error), entry.path());
    }
  }
  std::ranges::sort(files, std::greater());
  for (const auto& [time, path] : files) {
    if (!holds_results(path)) continue;
    fmt::print(stderr, "Reporting on {}\n", printable(path));
    return path;
  }
  throw InputError("there is no results file here or in gpuhost-results/; name one");
}

Exit write_report(const Arguments& arguments) {
  const Display display = display_of(arguments);
  const std::vector<std::string> inputs =
      arguments.operands.empty() ? std::vector{newest_results()} : arguments.operands;
  const std::string output = arguments.value("out").value_or("-");
  protect_from_reports(output);
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (output == "-" || !fs::equivalent(input, output, absent)) continue;
    throw InputError(output + " is the file to report on; give -o another name");
  }
  const std::optional<std::string> asked = arguments.value("format");
  const Format& format = asked ? format_named(*asked) : format_for(output);

  Results results = analysis::read_together(inputs, format.samples);
  protect_inputs(output, results);
  results.display = display;
  if (!format.lists_candidates) analysis::fold_searches(results);
  for (const std::string& warning : results.warnings) warn(warning);
  const report::TextStyle style =
      output == "-" ? report::style_for(STDOUT_FILENO) : report::TextStyle();
  write_output(output, format.write != nullptr ? format.write(results)
                                               : report::text_report(results, style));
  return Exit::ok;
}

}  // namespace

Command report_command() {
  return {
      .name = "report",
      .operands = "[RESULTS...]",
      .max_operands = SIZE_MAX,
      .completion = {Completion::Kind::files},
      .summary = "Turn results into tables, a page with charts, or data for other tools.",
      .details =
          "Several results files make one report. With none, it takes the newest here or in "
          "gpuhost-results/.",
      .options =
          {{"format",
            "FORMAT",
            "text, markdown, html (one page, with charts), csv, json, junit, or gbench (Google "
            "Benchmark's JSON); of a tuning also winners (JSON) or header (C). By default it goes "
            "by the ending of --out, or else is text",
            {Completion::Kind::words, format_names()}},
           {"out,o", "FILE", "write to FILE instead of standard output", {Completion::Kind::files}},
           lessons_option(),
           kernels_option(),
           mute_option()},
      .examples = {"gpuhost report", "gpuhost report results.jsonl -o report.html",
                   "gpuhost report results.jsonl --format gbench -o new.json"},
      .run = write_report,
  };
}

}  // namespace gpuhost::cli
