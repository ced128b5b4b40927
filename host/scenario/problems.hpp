// Collects the mistakes in scenarios, so that one run reports them all.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace gpuhost::scenario {

// Both count from 1, and columns count characters. Line 0 is no place in a file.
struct Position {
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

Position position_of(std::string_view text, std::size_t offset);

// Abandons the value being read. Problems::attempt records it, and reading goes on.
class ScenarioError : public std::runtime_error {
 public:
  ScenarioError(Position position, const std::string& text)
      : std::runtime_error(text), at(position) {}
  Position at;
};

// A user's text in quotes, cut to a readable length.
std::string in_quotes(std::string_view text);

class Problems {
 public:
  // Names the file or option that later mistakes are in.
  void enter(const std::string& origin);
  const std::string& origin() const { return origin_; }
  std::string place(Position at) const;  // "fermi.toml:12:1"

  // Throws InputError once there are more than anyone would read.
  void add(Position at, const std::string& text);

  // For what is allowed, but is seldom meant.
  void warn(Position at, const std::string& text);
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Returns false if `read` made a ScenarioError.
  template <class Read>
  bool attempt(const Read& read) {
    try {
      read();
      return true;
    } catch (const ScenarioError& mistake) {
      add(mistake.at, mistake.what());
      return false;
    }
  }

  // Throws InputError with a line for each mistake, in the order of the files' text.
  void throw_if_any() const;

 private:
  struct Problem {
    std::size_t origin = 0;
    Position at;
    std::string line;
  };

  [[noreturn]] void refuse(const std::string& ending) const;

  std::string origin_;
  std::size_t origins_ = 0;
  std::vector<Problem> found_;
  std::vector<std::string> warnings_;
};

}  // namespace gpuhost::scenario
