// What the parent asks of Triton in a Python worker, and what the worker found there.
// python/gpuhost/_steering.py is the other side.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/outcome.hpp"

namespace gpuhost::protocol {

struct Steering {
  std::vector<ListEntry> pins;  // are used with no benchmarking
  // Triton chooses nothing. A list with no pin takes that of the same kernel at another key, or
  // else its first entry.
  bool drives = false;
  // For a dry run: the variant's own configurations to compile, or none for every entry of its
  // lists. It ends after `patience_ns` if one is ready by then, unless that is 0.
  std::vector<std::vector<Param>> configurations;
  double patience_ns = 0;
  double compile_timeout_ns = 0;
};

struct AutotuneList : Autotuner {
  std::vector<std::vector<Param>> entries;  // those that its pruning leaves
};

// A configuration or an entry that a dry run is through with. It is ok unless the compiler crashed
// or hung, or it needs too much shared memory: its own launch will meet any other fault again.
struct Compiled {
  std::optional<Autotuner> list;
  std::size_t index = 0;  // in that list, or else among Steering::configurations
  Status status = Status::ok;
  std::string message;
  Cause cause = Cause::compiler;
};

struct TritonReport {
  std::vector<ListEntry> used;
  std::vector<AutotuneList> lists;  // if it was driven
  std::vector<Compiled> compiled;
  bool skipped_launches = false;  // in a dry run
  std::string undrivable;         // why an autotuner was left to itself, against the steering
};

}  // namespace gpuhost::protocol
