#include "runner/grading/batch_lines.hpp"

#include <fmt/core.h>

#include "core/json.hpp"
#include "core/strings.hpp"
#include "runner/process/signals.hpp"

namespace gpuhost::runner {
namespace {

constexpr std::size_t longest_batch_line = std::size_t{1} << 20U;

std::string path_in(const Json& line, const char* key) {
  if (!line.contains(key)) throw InputError(fmt::format("it has no \"{}\"", key));
  std::string path = line[key].is_string() ? line[key].get<std::string>() : "";
  if (path.empty() || path.find('\0') != std::string::npos)
    throw InputError(fmt::format("its \"{}\" should be the path of a file", key));
  return path;
}

}  // namespace

BatchLines::BatchLines(const std::string& path)
    : file_(OpenFile::for_reading(path)), folder_(std::filesystem::path(path).parent_path()) {}

bool BatchLines::take_more() {
  buffer_.erase(0, std::exchange(start_, 0));
  while (!has_ended_ && !file_.is_ready(std::chrono::milliseconds(50))) throw_if_stopped();
  has_ended_ = has_ended_ || !file_.read_more(buffer_);
  return !has_ended_;
}

std::optional<BatchLine> BatchLines::next() {
  while (start_ < buffer_.size() || take_more()) {
    BatchLine line{++number_, offset_};
    do {
      const std::string_view rest = std::string_view(buffer_).substr(start_);
      const std::string_view part = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
      line.text += part.substr(0, longest_batch_line + 1 - line.text.size());
      start_ += part.size();
      offset_ += part.size();
    } while (buffer_[start_ - 1] != '\n' && take_more());
    if (number_ == 1 && (line.text.starts_with("\xff\xfe") || line.text.starts_with("\xfe\xff")))
      throw InputError(printable(file_.name()) + " is in UTF-16; save it as UTF-8");
    if (line.text.find_first_not_of(" \t\r\n\ufeff") != std::string::npos) return line;
  }
  return std::nullopt;
}

std::string BatchLines::text_at(std::uint64_t offset, std::uint64_t length) const {
  return file_.read_at(offset, length);
}

Submission BatchLines::read(std::int64_t number, const std::string& text) const try {
  if (text.size() > longest_batch_line) throw InputError("the line is over 1 MiB long");
  const Json line = parse_json(text);
  if (!line.is_object()) throw InputError(R"(it should be {"problem": PATH, "solution": PATH})");
  const std::string problem = path_in(line, "problem"), solution = path_in(line, "solution");
  return {number, read_graded_file(problem, folder_), read_graded_file(solution, folder_)};
} catch (const InputError& error) {
  const std::string fault = fmt::format("{}:{}: {}", file_.name(), number, error.what());
  return {
      number, {.record = {"batch"}, .fault = fault}, {.record = {fmt::format("line-{}", number)}}};
}

}  // namespace gpuhost::runner
