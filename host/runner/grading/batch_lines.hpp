// The lines of a batch: {"problem": PATH, "solution": PATH}.
#pragma once

#include <optional>
#include <string>

#include "core/open_file.hpp"
#include "runner/grading/submission.hpp"

namespace gpuhost::runner {

struct BatchLine {
  std::int64_t number = 0;
  std::uint64_t offset = 0;
  std::string text;  // cut short, if it is far too long
};

class BatchLines {
 public:
  // "-" is standard input. Throws InputError, as next() does.
  explicit BatchLines(const std::string& path);

  // The next that is not blank, as soon as it is whole. Throws Stopped.
  std::optional<BatchLine> next();
  // Of a file: one that next() has given.
  std::string text_at(std::uint64_t offset, std::uint64_t length) const;

  // Its files have their stems for names. A line that names none gives one with a fault.
  Submission read(std::int64_t number, const std::string& text) const;

 private:
  bool take_more();

  OpenFile file_;
  std::string folder_, buffer_;
  std::size_t start_ = 0;     // of the next line in the buffer
  std::uint64_t offset_ = 0;  // and in the file
  std::int64_t number_ = 0;
  bool has_ended_ = false;
};

}  // namespace gpuhost::runner
