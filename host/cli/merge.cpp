#include "analysis/fleet/merge.hpp"

#include <fmt/core.h>

#include <cstdint>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/protected_files.hpp"
#include "core/input_error.hpp"
#include "core/strings.hpp"

namespace gpuhost::cli {
namespace {

Exit merge(const Arguments& arguments) {
  const std::string output = arguments.value("out").value_or("");
  if (output.empty() || output == "-") throw InputError("name the file to write, with -o FILE");
  protect_sources(output);
  const analysis::MergeSummary summary =
      analysis::merge_results(arguments.operands, output, arguments.has("force"));
  for (const std::string& warning : summary.warnings) warn(warning);
  fmt::print(stderr, "Merged {} from {} and {} into {}\n", counted(summary.cases, "case"),
             counted(arguments.operands.size(), "file"), counted(summary.hosts, "host"),
             printable(output));
  return arguments.has("strict") && !summary.complete ? Exit::unexpected : Exit::ok;
}

}  // namespace

Command merge_command() {
  return {
      .name = "merge",
      .operands = "RESULTS...",
      .min_operands = 1,
      .max_operands = SIZE_MAX,
      .completion = {Completion::Kind::files},
      .summary = "Join the results of several shards or nodes into one file.",
      .details =
          "Each case keeps its machine and its device. It warns of missing shards, unfinished "
          "runs, duplicate cases, and runs that differ in their hardware, plugins or scenarios.",
      .options =
          {{"out,o", "FILE", "the results file to write (required)", {Completion::Kind::files}},
           {"force", "", "replace that file if it exists"},
           {"strict", "",
            "exit with 1 if a shard is missing or a run is unfinished; the file is still written"}},
      .examples = {"gpuhost merge sweep-*.jsonl -o sweep.jsonl",
                   "gpuhost merge --strict nodes/*.jsonl -o fleet.jsonl"},
      .run = merge};
}

}  // namespace gpuhost::cli
