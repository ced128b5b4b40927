#pragma once

#include <stdexcept>
#include <string>

#include "core/enums.hpp"

namespace gpuhost::device {

// Ends a case with a status other than ok.
class CaseFailure : public std::runtime_error {
 public:
  // `extent` says how much of a result is wrong: "12 of 1900 differ".
  CaseFailure(Status status, const std::string& message, std::string extent = "")
      : std::runtime_error(message), status_(status), extent_(std::move(extent)) {}
  CaseFailure(Cause cause, const std::string& message)
      : std::runtime_error(message), status_(Status::error), cause_(cause) {}

  std::optional<Cause> cause() const { return cause_; }
  Status status() const { return status_; }
  const std::string& extent() const { return extent_; }

 private:
  Status status_;
  std::string extent_;
  std::optional<Cause> cause_;
};

// Skips a case that the device could hold, if others were not using its memory.
class MemoryInUse : public CaseFailure {
 public:
  explicit MemoryInUse(const std::string& message) : CaseFailure(Status::skipped, message) {}
};

}  // namespace gpuhost::device
