#include "cli/protected_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/open_file.hpp"
#include "core/regex.hpp"
#include "core/strings.hpp"
#include "report/formats/formats.hpp"
#include "runner/run_file.hpp"

namespace gpuhost::cli {
namespace {
namespace fs = std::filesystem;

[[noreturn]] void refuse_to_replace(const std::string& path, const char* what) {
  throw InputError(
      fmt::format("{} is {}, which this would replace; give another name", printable(path), what));
}

// Empty unless it is a file that has something to lose.
std::string start_of(const std::string& path) {
  std::error_code absent;
  std::string start;
  if (path != "-" && fs::is_regular_file(path, absent) && !is_stream(path))
    OpenFile::for_reading(path).read_more(start);
  return start;
}

bool holds_winners_header(const std::string& path) {
  constexpr std::uint64_t most_bytes = 64 << 20;
  return start_of(path).starts_with(report::winners_header_start) &&
         report::is_winners_header(read_file(path, most_bytes));
}

}  // namespace

// By its start alone, so that results which are damaged, or from a later gpuhost, are safe too.
bool holds_results(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return false;
  std::string start;
  OpenFile::for_reading(path).read_more(start);
  if (start.starts_with("\xef\xbb\xbf")) start.erase(0, 3);
  start.erase(0, start.find_first_not_of(" \t\r\n"));
  start.resize(std::min(start.find('\n'), start.size()));
  std::erase(start, ' ');
  return start.starts_with('{') &&
         std::ranges::any_of(split("run part case", ' '), [&](const std::string& kind) {
           return start.find(R"("kind":")" + kind + '"') != std::string::npos;
         });
}

bool names_header(const std::string& path) {
  return path.ends_with(".h") || path.ends_with(".hpp") || path.ends_with(".cuh");
}

void protect_sources(const std::string& path) {
  const std::string start = start_of(path);
  if (start.empty()) return;
  Regex is_source(
      R"((?i)\.(c|cc|cpp|cxx|cu|cuh|h|hh|hpp|hxx|inc|inl|py|so|toml|npy|safetensors)$)");
  if (start.starts_with("\177ELF") || is_source.search(path) ||
      is_source.search(fs::canonical(path).string())) {
    refuse_to_replace(path, names_header(path)
                                ? "a header that gpuhost did not write, or was edited"
                                : "a plugin, a source or a data file");
  }
}

void protect_from_reports(const std::string& path) {
  if (path != "-" && holds_results(path)) refuse_to_replace(path, "a results file");
  if (!holds_winners_header(path)) protect_sources(path);
}

void protect_inputs(const std::string& path, const Results& results) {
  // A source may include the header that its own tuning exports.
  if (start_of(path).empty() || holds_winners_header(path)) return;
  const auto protect = [&](const std::vector<FileRecord>& files) {
    if (runner::is_among(path, files)) refuse_to_replace(path, "one of the run's own inputs");
  };
  for (const RunRecord& run : results.runs) {
    protect(run.scenarios);
    protect(run.plugins);
  }
  for (const CaseRecord& record : results.cases) protect(record.sources);
}

}  // namespace gpuhost::cli
