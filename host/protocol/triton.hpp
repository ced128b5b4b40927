// What the parent asks of Triton in a Python worker, and what the worker found there.
// python/gpuhost/_triton/steering.py is the other side.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/outcome.hpp"

namespace gpuhost::protocol {

struct Steering {
  // Each is the entry that its autotune list must use, with no benchmarking.
  std::vector<ListEntry> pins;
  // Whether Triton is kept from choosing at all. A list with no pin then takes that of the same
  // kernel at another key, or else its first entry.
  bool drives = false;
  // For a dry run: the variant's own configurations to compile, or none for every entry of its
  // lists. Unless `patience_ns` is 0, it ends after that long, once at least one is compiled.
  std::vector<std::vector<Param>> configurations;
  double patience_ns = 0;
  double compile_timeout_ns = 0;
};

struct AutotuneList : Autotuner {
  std::vector<std::vector<Param>> entries;  // those that its pruning leaves
};

// What came of compiling one configuration or entry in a dry run. It is ok unless the compiler
// crashed or hung, or the kernel needs too much shared memory: any other fault will recur when it
// is launched.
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
