// A solution and its problem, as they were when a batch named them.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "results/record.hpp"

namespace gpuhost::runner {

struct GradedFile {
  std::string given;  // as the user named it
  FileRecord record;  // named as its bench or its variant is
  std::string fault;  // why it cannot be read, in which case it has no hash
  bool mentions_triton = false;
};

struct Submission {
  std::int64_t line = 0;
  GradedFile problem, solution;  // the fault of a malformed line is put in `problem`

  bool is_readable() const { return problem.fault.empty() && solution.fault.empty(); }
};

// With its stem for a name. A path that leads nowhere from here is tried from `other_folder`.
GradedFile read_graded_file(const std::string& given, const std::string& other_folder = "");

// Whether it now has other contents, or is gone.
bool has_changed(const FileRecord& file);

// Makes names unique, as in "relu" and "relu-2". It keeps only their hashes.
class Namesakes {
 public:
  // 1 for the first that wants this name among those of a `group`.
  std::uint32_t claim(const std::string& group, const std::string& stem);
  static std::string numbered(const std::string& stem, std::uint32_t number);

 private:
  std::unordered_map<std::uint64_t, std::uint32_t> last_numbers_;
};

}  // namespace gpuhost::runner
