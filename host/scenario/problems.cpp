#include "scenario/problems.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "core/input_error.hpp"
#include "core/strings.hpp"
#include "core/unicode.hpp"
#include "scenario/limits.hpp"

namespace gpuhost::scenario {

Position position_of(std::string_view text, std::size_t offset) {
  Position at{1, 1};
  for (text = text.substr(0, offset); !text.empty();
       text.remove_prefix(first_character(text).bytes)) {
    at = text[0] == '\n' ? Position{at.line + 1, 1} : Position{at.line, at.column + 1};
  }
  return at;
}

std::string in_quotes(std::string_view text) {
  const std::string shown = printable(text);
  const std::string_view start = fitting_start(shown, 80);
  return fmt::format("\"{}{}\"", start, start.size() < shown.size() ? "..." : "");
}

void Problems::warn(Position at, const std::string& text) {
  std::string line = place(at) + ": " + text;
  if (warnings_.empty() || warnings_.back() != line) warnings_.push_back(std::move(line));
}

void Problems::enter(const std::string& origin) {
  origin_ = printable(origin);
  ++origins_;
}

std::string Problems::place(Position at) const {
  return at.line == 0 ? origin_ : fmt::format("{}:{}:{}", origin_, at.line, at.column);
}

void Problems::add(Position at, const std::string& text) {
  std::string line = place(at) + ": " + printable_lines(text);
  if (std::ranges::find(found_, line, &Problem::line) != found_.end()) return;
  if (found_.size() == max_problems)
    refuse(fmt::format("\nstopped after {} mistakes", max_problems));
  found_.push_back({origins_, at, std::move(line)});
}

void Problems::throw_if_any() const {
  if (!found_.empty()) refuse("");
}

void Problems::refuse(const std::string& ending) const {
  std::vector<Problem> sorted = found_;
  std::ranges::sort(sorted, {}, [](const Problem& problem) {
    return std::tie(problem.origin, problem.at.line, problem.at.column, problem.line);
  });
  std::string text;
  for (const Problem& problem : sorted) text += (text.empty() ? "" : "\n") + problem.line;
  if (sorted.front().at.line != 0) throw LocatedError(text + ending);
  throw InputError(text + ending);
}

}  // namespace gpuhost::scenario
