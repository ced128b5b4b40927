#include "kernel/includes.hpp"

#include <algorithm>

#include "core/open_file.hpp"
#include "core/regex.hpp"
#include "core/strings.hpp"
#include "tuning/space.hpp"

namespace gpuhost::kernel {
namespace {
namespace fs = std::filesystem;

// For one source or header, so that a data file that is named by mistake is not read whole.
constexpr std::uint64_t most_source_bytes = 64 << 20;

// Returns its index in sources.files.
std::size_t add_file(Sources& sources, const fs::path& path) {
  const fs::path file = fs::weakly_canonical(path);
  const std::size_t place = std::ranges::find(sources.files, file) - sources.files.begin();
  if (place < sources.files.size()) return place;
  if (is_stream(file)) throw InputError(printable(path.string()) + " is not a plain file");
  std::string text = read_file(file, most_source_bytes);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  sources.files.push_back(file);
  sources.texts.push_back(std::move(text));
  return place;
}

// For an #include whose file a macro names: it may be any header in the folder.
void add_headers_in(Sources& sources, const fs::path& folder) {
  std::set<fs::path> headers;
  Regex is_header(R"(\.(cuh|h|hh|hpp|inc|inl)$)");
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.is_regular_file(error) && is_header.search(entry.path().string()))
      headers.insert(entry.path());
  }
  for (const fs::path& header : headers) add_file(sources, header);
}

void follow_include(Sources& sources, const std::string& line,
                    const std::vector<fs::path>& folders) {
  const std::size_t open = line.find_first_not_of(" \t", line.find("include") + 7);
  const std::size_t close = line.find_first_of("\">", open + 1);
  if (open == std::string::npos || (line[open] != '"' && line[open] != '<')) {
    for (const fs::path& folder : folders) add_headers_in(sources, folder);
    return;
  }
  const std::string name = line.substr(open + 1, close - open - 1);
  for (const fs::path& folder : folders) {
    std::error_code absent;
    if (!fs::is_regular_file(folder / name, absent)) continue;
    sources.named[name].insert(add_file(sources, folder / name));
    return;
  }
  sources.system_headers.insert(name);
}

}  // namespace

Sources read_sources(const fs::path& source, const std::vector<fs::path>& folders) {
  Sources sources;
  add_file(sources, source);
  // It may follow a comment.
  Regex is_include(R"(^(.*\*/)?\s*#\s*include\b)");
  for (std::size_t i = 0; i < sources.files.size(); ++i) {
    std::vector<fs::path> searched{sources.files[i].parent_path(), sources.files[0].parent_path()};
    searched.insert(searched.end(), folders.begin(), folders.end());
    for (const std::string& line : split(sources.texts[i], '\n')) {
      if (is_include.search(line)) follow_include(sources, line, searched);
    }
  }
  sources.vocabulary = vocabulary_of(sources.texts);
  return sources;
}

bool has_template_parameter(const Sources& sources, const std::string& name) {
  return std::ranges::any_of(sources.texts, [&](const std::string& text) {
    return tuning::declares_template_parameter(text, name);
  });
}

bool has_template_argument(const std::string& function, const std::string& name) {
  return Regex(R"((?s)<.*\b)" + name + R"(\b)").search(function).has_value();
}

}  // namespace gpuhost::kernel
