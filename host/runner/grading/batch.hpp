// The solutions that one run grades.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runner/grading/submission.hpp"

namespace gpuhost::runner {

// It gives only the solutions of its own shard.
class Batch {
 public:
  virtual ~Batch() = default;

  // Nothing at its end. Throws InputError, and Stopped while it waits for a stream.
  virtual std::optional<Submission> next() = 0;

  // A list, unlike a stream, is known beforehand, and has each problem's solutions together.
  virtual bool is_list() const { return false; }
  virtual void rewind() {}
  // A hash of the names of all that a list has, in every shard.
  virtual std::string plan() const { return ""; }
};

// One problem and its solutions, all named. Throws InputError if any cannot be read.
std::vector<Submission> read_submissions(const std::string& problem,
                                         const std::vector<std::string>& solutions);
std::unique_ptr<Batch> batch_of(std::vector<Submission> submissions, Shard shard);

// From lines of JSON; "-" is standard input. Throws InputError if the file cannot be opened.
std::unique_ptr<Batch> open_batch(const std::string& path, Shard shard);

}  // namespace gpuhost::runner
