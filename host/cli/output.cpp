#include "cli/output.hpp"

#include <cstdio>
#include <optional>

#include "core/open_file.hpp"
#include "core/strings.hpp"

namespace gpuhost::cli {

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
