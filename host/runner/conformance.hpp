// The tests that `gpuhost check` puts a variant through:
//
// 1. Repeated lifecycles at the defaults, for leaks.
// 2. Small and odd sizes, and each choice, for missing tails and guards. In each case the worker
//    also damages the outputs, to find a `verify` that samples, skips a buffer or is too loose.
// 3. One odd size under memcheck, or exactly placed on the CPU, for over-reads.
// 4. Fresh inputs, and other values than the plugin's fills, for what its own inputs cannot see.
//
// Every entry of each Triton autotune list is tried at each of those points.
#pragma once

#include <string>
#include <vector>

#include "runner/process/worker_pool.hpp"

namespace gpuhost::runner {

struct Conformance {
  int passed = 0;  // cases
  int skipped = 0;
  std::int64_t entries = 0;  // of autotune lists, once for each point that they were tried at
  bool over_reads_sought = false;
  std::vector<std::string> problems;
  std::vector<std::string> warnings;  // what the plugin's own inputs cannot see
  std::string skip_reason;            // of the first that was skipped
};

// `base` gives the seed, the timeout, and the parameters that stand in for defaults. Throws
// Stopped.
Conformance test_variant(WorkerPool& workers, const plugins::PluginInfo& plugin,
                         const plugins::VariantInfo& variant, const DeviceRecord& device,
                         protocol::Request base);

}  // namespace gpuhost::runner
