#include "results/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/json.hpp"
#include "core/parallel.hpp"
#include "core/strings.hpp"

namespace gpuhost::results {
namespace {

constexpr std::size_t longest_line = std::size_t{256} << 20U;
constexpr std::size_t batch_bytes = std::size_t{4} << 20U;
constexpr std::string_view run_start = R"({"kind":"run")";

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr std::string_view blanks(" \t\r\n\0", 5);  // a machine that crashes leaves zeros
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

struct ReadLine {
  std::string_view text;       // with its line break, if it has one
  std::optional<Line> parsed;  // absent if the text is anything but one sound line
};

void parse_ahead(std::vector<ReadLine>& lines, Samples samples) {
  for_each_index(lines.size(), [&](std::size_t index) {
    try {
      lines[index].parsed = parse_line(trimmed(lines[index].text), samples);
    } catch (const InputError&) {
      return;  // LineReader says what is wrong, in the file's order
    }
  });
}

class LineReader {
 public:
  LineReader(const std::string& name, Samples samples, const LineHandler& on_line, bool keeps_cases)
      : name_(printable(name)), samples_(samples), on_line_(on_line), keeps_cases_(keeps_cases) {}

  void take(ReadLine& read) {
    const std::string_view line = read.text;
    ++number_;
    offset_ += line.size();
    std::string_view text = trimmed(line);
    if (text.empty()) {
      if (!started() && line.find('\0') != std::string_view::npos) fail(number_, "it is not text");
      return;
    }
    while (!text.empty())
      text = take_text(text, line.ends_with('\n'), std::exchange(read.parsed, {}));
  }

  [[noreturn]] void refuse_long_line() const {
    fail(number_ + 1, fmt::format("the line is over {} MiB long", longest_line >> 20U));
  }

  Contents finish() {
    if (torn_) warn_torn();
    if (open_) {
      contents_.results.warnings.push_back(fmt::format(
          "{} has no end line: its run was stopped, or is still going; --resume continues it",
          name_));
    }
    contents_.results.complete = started() && contents_.results.warnings.empty();
    return std::move(contents_);
  }

 private:
  struct Torn {
    std::size_t number = 0;
    std::string cause;
  };

  bool started() const { return !contents_.results.runs.empty(); }

  // Returns what is left of the line: `cat` joins a file that was cut short to the next one's
  // first.
  std::string_view take_text(std::string_view text, bool has_line_break,
                             std::optional<Line> parsed = {}) {
    if (torn_ && !text.starts_with(run_start)) fail(torn_->number, torn_->cause);
    if (torn_) warn_torn();
    Line line;
    try {
      line = parsed ? std::move(*parsed) : parse_line(text, samples_);
    } catch (const NotJson& error) {
      if (!could_be_cut_short(text)) fail(number_, error.what());
      const std::size_t next = text.find(run_start, 1);
      if (next == std::string_view::npos) {
        torn_ = Torn{number_, error.what()};
        return {};
      }
      take_text(trimmed(text.substr(0, next)), false);
      return text.substr(next);
    } catch (const InputError& error) {
      fail(number_, error.what());
    }
    if (!started() && !std::holds_alternative<RunRecord>(line)) {
      fail(number_, "its first line should be of the kind \"run\"");
    }
    if (on_line_) on_line_(line, text);
    add(std::move(line), text.starts_with(run_start), has_line_break);
    return {};
  }

  // Anything else must be refused, since --resume would remove it.
  bool could_be_cut_short(std::string_view text) const {
    if (open_) return text.starts_with('{');
    return text.starts_with(run_start) || run_start.starts_with(text);
  }

  void add(Line line, bool starts_file, bool has_line_break) {
    Results& results = contents_.results;
    if (auto* run = std::get_if<RunRecord>(&line)) {
      if (open_ && starts_file) {
        results.warnings.push_back(
            fmt::format("{}:{}: the run before this line has no end line", name_, number_));
      }
      results.runs.push_back(std::move(*run));
      open_ = true;
    } else if (auto* record = std::get_if<CaseRecord>(&line)) {
      record->run = results.runs.size() - 1;
      if (keeps_cases_) results.cases.push_back(std::move(*record));
      open_ = true;
    } else if (auto* best = std::get_if<BestRecord>(&line)) {
      results.winners.push_back(std::move(*best));
      return;  // a tuning that is resumed writes its winners anew
    } else if (const auto* end = std::get_if<EndLine>(&line)) {
      results.merged_with_gaps = results.merged_with_gaps || end->gaps;
      open_ = false;
      return;
    }
    contents_.kept_bytes = offset_;
    contents_.kept_line_break = has_line_break;
  }

  void warn_torn() {
    contents_.results.warnings.push_back(
        fmt::format("{}:{}: the line was cut off, and is left out", name_, torn_->number));
    torn_.reset();
  }

  [[noreturn]] void fail(std::size_t number, const std::string& cause) const {
    const char* verdict = started() ? "" : "cannot be read as gpuhost results: ";
    throw LocatedError(fmt::format("{}:{}: {}{}", name_, number, verdict, cause));
  }

  std::string name_;
  Samples samples_;
  const LineHandler& on_line_;
  bool keeps_cases_;
  Contents contents_;
  std::size_t number_ = 0;
  std::uint64_t offset_ = 0;
  bool open_ = false;         // a run has begun, and not ended
  std::optional<Torn> torn_;  // damage, unless the file ends here or another begins
};

Contents read_lines(OpenFile& file, Samples samples, const LineHandler& on_line, bool keeps_cases) {
  LineReader reader(file.name(), samples, on_line, keeps_cases);
  std::string buffer;
  for (bool more = true; more;) {
    const std::size_t wanted = buffer.size() + batch_bytes;
    while (more && buffer.size() < wanted) more = file.read_more(buffer);

    std::vector<ReadLine> lines;
    std::string_view rest = buffer;
    for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      lines.push_back({rest.substr(0, end + 1)});
      rest.remove_prefix(end + 1);
    }
    if (!more) lines.push_back({rest});
    parse_ahead(lines, samples);
    for (ReadLine& line : lines) reader.take(line);
    if (rest.size() >= longest_line) reader.refuse_long_line();
    buffer.erase(0, buffer.size() - rest.size());
  }
  return reader.finish();
}

}  // namespace

Contents read_contents(OpenFile& file, Samples samples, const LineHandler& on_line) {
  return read_lines(file, samples, on_line, !on_line);
}

Results read_results(const std::string& path, Samples samples, const LineHandler& on_line) {
  OpenFile file = OpenFile::for_reading(path);
  Results results = read_lines(file, samples, on_line, true).results;
  if (results.runs.empty()) {
    throw InputError(fmt::format("{} holds no results: it {}", printable(file.name()),
                                 results.warnings.empty() ? "is empty" : "ends in its first line"));
  }
  return results;
}

}  // namespace gpuhost::results
