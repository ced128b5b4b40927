#include "cli/output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <optional>

#include "core/input_error.hpp"
#include "core/open_file.hpp"
#include "core/strings.hpp"

namespace gpuhost::cli {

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

void protect_results(const std::string& path) {
  if (path == "-" || !holds_results(path)) return;
  throw InputError(
      fmt::format("{} is a results file, which a report never replaces; give -o another name",
                  printable(path)));
}

void write_output(const std::string& path, std::string_view text) {
  std::optional<Replacement> replacement;
  if (path != "-" && !is_stream(path)) {
    make_folders_above(path);
    replacement.emplace(path);
  }
  OpenFile file = replacement ? replacement->open_draft() : OpenFile::for_writing(path);
  file.write(text);
  file.close();
  if (replacement) replacement->commit();
}

void warn(const std::string& message) {
  std::fputs(("gpuhost: warning: " + printable(message) + "\n").c_str(), stderr);
}

}  // namespace gpuhost::cli
