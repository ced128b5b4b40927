// Finds the lists of Triton's autotuners that a Python case calls, and an entry of each with which
// it is right. One list's entries can then be judged while the others are held, or "pinned", at
// those.
//
// An autotuner has one list for each key that it is called with: the configurations that its
// pruning leaves. The lists show in a dry run, which calls the variant with its Triton launches
// left out.
#pragma once

#include <optional>
#include <vector>

#include "runner/process/worker_pool.hpp"

namespace gpuhost::runner {

struct Survey {
  std::vector<protocol::AutotuneList> lists;  // in the order first called
  std::vector<ListEntry> pins;                // one for each
  std::vector<protocol::Compiled> compiled;
  bool uses_triton = false;
  // The reply to a run with `pins`; or a failure, if no choice of entries passed. With several
  // lists, no one entry can then be blamed.
  protocol::Reply verdict;
  double launch_ns = 0;  // the longest that a worker took to set the case up and check it

  // Why an entry cannot be launched, if compiling it has shown that.
  std::optional<protocol::Reply> refusal(const Autotuner& list, std::size_t entry) const;
};

struct SurveyOptions {
  double patience_ns = 0;  // of the compiling, or 0 for no limit
  // Whether to launch the case even if the dry run found no list. A call that depends on an earlier
  // Triton kernel's results is not reached in a dry run.
  bool seeks_hidden_lists = true;
};

// It compiles every entry. Throws Stopped.
Survey survey_lists(WorkerPool& workers, protocol::Request request, const DeviceRecord& device,
                    SurveyOptions options = {});

// `request` as a dry run of its case, which compiles `configurations` or else every entry into
// Triton's cache. The compilers are forks of the measuring worker, since only that process has
// every kernel: some are made in closures, and importing a plugin again may allocate on the GPU.
// Nothing is measured meanwhile, and the process is then replaced, since it may have kept results
// that no kernel wrote.
protocol::Request dry_run_of(protocol::Request request, double patience_ns,
                             std::vector<std::vector<Param>> configurations = {});

protocol::Reply reply_of(const protocol::Compiled& compiled);

// `request`, with Triton choosing nothing. Such cases share a process, as Triton's own trials do.
protocol::Request driven(protocol::Request request, std::vector<ListEntry> pins);

// Whether the case ran with it, at any key of its kernel.
bool used(const Outcome& outcome, const ListEntry& entry);

// `pins`, with `entry` first, in the place of its list's.
std::vector<ListEntry> with_entry(std::vector<ListEntry> pins, ListEntry entry);

// Runs a driven request, whose first pin is on trial. Throws Stopped.
protocol::Reply try_entry(WorkerPool& workers, const protocol::Request& request,
                          const DeviceRecord& device);

}  // namespace gpuhost::runner
