// Reads a results file: a run line, case lines, and an end line.
// docs/reference/results.md gives every field.
#pragma once

#include <cstdint>
#include <functional>

#include "core/open_file.hpp"
#include "results/lines.hpp"

namespace gpuhost::results {

// Called for each whole line in turn, with its text.
using LineHandler = std::function<void(const Line& line, std::string_view text)>;

// Reads a file, a pipe, or standard input for "-". The result has at least one run, and each case's
// `run` is a valid index. A file that was cut short opens, with a warning that names it; anything
// else that is amiss throws InputError, with the line.
Results read_results(const std::string& path, Samples samples = Samples::keep,
                     const LineHandler& on_line = {});

// The same, for continuing a file. If there is a handler, the cases are left to it, and not kept.
struct Contents {
  Results results;               // has no runs if the file has no whole line
  std::uint64_t kept_bytes = 0;  // all but a torn last line and a last end line
  bool kept_line_break = true;   // false if those bytes do not end with one
};

Contents read_contents(OpenFile& file, Samples samples, const LineHandler& on_line = {});

}  // namespace gpuhost::results
