// A page that a worker shares with its parent, so that the parent can say what the worker was doing
// when it died or hung.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace gpuhost::protocol {

// A worker is started with this word, and then the descriptors of its socket and of its page.
inline constexpr const char* worker_command = "__worker";

enum class Phase {
  start,
  load,
  compile,
  setup,
  reset,
  draw,
  forward_pass,
  launch,
  collect,
  verify,
  observe,
  counters,
  teardown
};

// What a worker of `gpuhost grade` is running: the problem's code, or a step of the solution's.
enum class GradingStep { problem, import, compile, launch, large_inputs };

struct StatusPage {
  struct Extent {
    char name[64];
    std::uint64_t address, count, element_bytes;
  };

  std::atomic<Phase> phase;
  std::atomic<std::int64_t> launch;  // counted from 1
  std::atomic<std::uint32_t> lap;    // grows when a check repeats work, and so restarts the timeout
  std::atomic<bool> compiling;       // or importing, which has a time limit of its own
  std::atomic<bool> renewing;        // the worker is ending, for another to take its place
  std::atomic<GradingStep> grading_step;
  std::atomic<std::uint64_t> held_bytes;  // of the device's memory, by a problem's reference
  std::uint64_t fault_address;            // of a segmentation fault
  std::uint32_t buffer_count;
  Extent buffers[32];  // the first that the case borrowed
};

// What the worker was doing: "in setup", "on launch 37", "in verify, after launch 2".
std::string describe_phase(Phase phase, std::int64_t launch);
inline std::string describe_phase(const StatusPage& page) {
  return describe_phase(page.phase, page.launch);
}

}  // namespace gpuhost::protocol
