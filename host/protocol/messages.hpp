// What a parent and its worker say to each other: a line of JSON each way, on a socket of their
// own, so that nothing a plugin prints can get into it. Both come from one build, so this is free
// to change.
//
// A fault travels as a value: a status, a cause and other fields. Its message is for people, and no
// code should parse it.
#pragma once

#include <string>
#include <vector>

#include "device/device.hpp"
#include "plugins/descriptor.hpp"
#include "protocol/triton.hpp"
#include "results/record.hpp"

namespace gpuhost::protocol {

enum class Task {
  list_devices,
  describe,  // loads the plugin, and reads its descriptor
  renew,     // a Python worker ends, and a fork of it from before its first case takes over
  open,      // loads the plugin and starts the device, for the tasks below
  time,
  screen,         // a few timed and checked launches, for a search
  load,           // the same, and then a second of sustained load
  compile,        // compiles for the `target` device, in a CPU worker
  dry_run,        // a Python variant's Triton kernels are compiled on all cores, and not launched
  once,           // a single checked launch, for a profiler or a debugger
  verify,         // the checks of `time`, on a few launches
  sanitize,       // a few launches in exact allocations, with no poison
  verifier_test,  // a few checked launches, and then a test of verify itself
};

constexpr auto enum_names(Task) {
  return std::to_array<std::string_view>({"list_devices", "describe", "renew", "open", "time",
                                          "screen", "load", "compile", "dry_run", "once", "verify",
                                          "sanitize", "verifier_test"});
}

// Values that `gpuhost check` puts in place of a plugin's random fills.
enum class InputTrial { none, peaks_last, peaks_first, low, high, signs, offset, wide };

constexpr auto enum_names(InputTrial) {
  return std::to_array<std::string_view>(
      {"none", "peaks_last", "peaks_first", "low", "high", "signs", "offset", "wide"});
}

// What a worker of `gpuhost grade` is asked to load. Its plugin is the problem.
struct Grading {
  enum class Role {
    compiler,   // builds what the solution compiles, with no GPU
    reference,  // runs the problem's model; each later request has it serve one case
    solution,   // or with none, the model as its own solution
  };
  Role role = Role::solution;
  Precision precision = Precision::as_written;
  std::string run;     // tells this run from any other
  int companions = 0;  // the run's other processes that have the GPU open, and are idle
  bool tries_large_inputs = true;
};

constexpr auto enum_names(Grading::Role) {
  return std::to_array<std::string_view>({"compiler", "reference", "solution"});
}

struct Request {
  Task task = Task::time;
  std::string plugin;       // its path
  std::string folder;       // the scenario's, where data files are sought
  std::string save_folder;  // for the buffers, if the case is wrong; empty for none
  std::string solution;     // the path of one that is graded
  std::string device;
  std::string variant;
  std::vector<Param> params;       // all that the plugin has
  std::vector<Param> tuning;       // a tunable that is left out has its first value
  std::vector<std::string> rules;  // beside the variant's own
  Cache cache = Cache::cold;
  Timer timer = Timer::trace;
  Sampling sampling;
  double timeout_ns = default_timeout_ns;  // for the parent alone
  // For the parent alone. Cases with the same series name share a Python process, whatever state
  // they leave in it, until one fails.
  std::string series;
  double pace_ns = 0;                  // of screen: the best time so far, if there is one
  std::optional<DeviceRecord> target;  // of compile, and of grading
  bool needs_power_cap = false;        // of load: skip it unless the card reaches its power cap
  Steering steering;
  InputTrial trial = InputTrial::none;
  bool advisory = false;  // `trial` also changes inputs that lack Allow::any_value
  Grading grading;
  std::uint64_t seed = 1;
  bool counters = false;
  std::vector<std::string> named_counters;
};

// What is done to an output to test verify: zeros all over, or one element corrupted.
enum class Damage { zeros, first, last, random };

constexpr auto enum_names(Damage) {
  return std::to_array<std::string_view>({"zeros", "first", "last", "random"});
}

// Damage that verify accepted.
struct MissedFault {
  std::string buffer;
  Damage damage = Damage::zeros;
  std::uint64_t index = 0;
};

struct Reply {
  Outcome outcome;  // for any task: ok, or why not
  std::vector<std::string> warnings;
  device::Inventory inventory;             // of list_devices
  plugins::PluginInfo plugin;              // of describe, without its path
  std::vector<MissedFault> missed_faults;  // of verifier_test
  std::int64_t allocated_bytes = 0;  // of verifier_test: Meter::allocated_bytes after teardown
  TritonReport triton;
  std::uint64_t code = 0;           // of compile: a digest of the compiled code, or 0
  bool same_for_all_draws = false;  // fresh inputs all gave the same results
  bool memory_in_use = false;       // it was skipped for want of memory that others hold
  bool left_state = false;          // the next case would inherit something from this one
  std::string output;               // added by the parent: the last lines that the worker printed
};

Reply failed_reply(Status status, const std::string& message);

// Each line ends with a line break. The readers throw std::exception for anything else.
std::string request_line(const Request& request);
Request read_request(const std::string& line);
std::string reply_line(const Reply& reply);
Reply read_reply(const std::string& line);

// False if the other side has gone.
bool send_all(int socket, const std::string& text);

}  // namespace gpuhost::protocol
