// The part of a case's record that a worker measures. A number that could not be found out is 0.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/enums.hpp"

namespace gpuhost {

// The times of a launch that is far quicker on inputs that it has seen before.
struct Reuse {
  double unseen_ns = 0;
  double seen_ns = 0;
  bool resampled = false;  // the case's own samples are all from unseen inputs
};

struct Timing {
  double median_ns = 0;
  std::array<double, 2> ci95_ns{};
  std::vector<double> samples_ns;  // in the order taken
  double tick_ns = 0;              // the timer's resolution
  double floor_ns = 0;             // an empty kernel, by the same timer
  double floor_enqueue_ns = 0;     // the host's time to enqueue it
  double enqueue_ns = 0;        // median host time inside launch: what a timer with no sync reads
  double wall_ns = 0;           // host time of an ordinary launch and the wait for it
  double first_enqueue_ns = 0;  // the same two for the first launch
  double first_wall_ns = 0;
  bool gated = true;  // false if the launch waits for the device, so that it could not be held
  int batch = 1;  // launches in each sample: more than 1 for the graph timer and a sustained load
  OpenEnum<Stop> stop = Stop::precision;
  std::optional<Reuse> reuse;
  double traced_ns = 0;  // if the samples were taken untraced: what the trace read before them
  // The time per call in a loop of calls, the host's share included; how many calls that took; and
  // which of them were checked.
  double call_ns = 0;
  std::int64_t call_launches = 0;
  std::optional<OpenEnum<Checked>> call_checked;
  std::size_t dropped_samples = 0;  // not stored

  // Frees them, for a caller that needs only their number.
  void drop_samples() { dropped_samples += std::exchange(samples_ns, {}).size(); }
  static constexpr std::size_t fewest_for_an_interval = 6;
  // Fewer samples cannot bound a median with 95% confidence. A line that lists no samples at all is
  // trusted to have a valid ci95_ns.
  bool has_interval() const {
    const std::size_t count = samples_ns.size() + dropped_samples;
    return count == 0 || count >= fewest_for_an_interval;
  }
};

// One kernel of a launch, as the trace saw it.
struct KernelRecord {
  std::string name;
  std::array<std::int64_t, 3> grid{};
  std::array<std::int64_t, 3> block{};
  int registers = 0;               // for each thread
  std::uint64_t shared_bytes = 0;  // static and dynamic, for each block
  std::uint64_t local_bytes = 0;   // for each thread
  std::int64_t count = 0;          // times that one launch runs it with this shape
  double busy_ns = 0;              // all of those together
  std::string detail;              // what tells it from other kernels of the same short name
};

// What a typical launch enqueued. Absent on the CPU and without CUPTI.
struct Activity {
  std::vector<KernelRecord> kernels;  // the longest first
  std::int64_t operations = 0;        // kernels, copies and memsets
  bool other_stream = false;          // some ran on a stream other than the host's
  double span_ns = 0;                 // first start to last end
  double busy_ns = 0;                 // the part of the span in which something ran
  double copies_ns = 0;               // of the copies and memsets together
  std::optional<double> own_ns;       // if it is graded: of the kernels that no library launched
};

// Two clocks that differ by no more than this share count as the same.
inline constexpr double steady_clock = 0.03;

// The state of a GPU around a case.
struct Conditions {
  double sm_mhz_before = 0;  // measured on the device, just before and after sampling
  double sm_mhz_after = 0;
  double sm_mhz_lowest = 0;  // and during it
  double sm_mhz_highest = 0;
  double memory_mhz = 0;               // this and the rest come from NVML
  std::vector<std::string> throttles;  // "power_cap", "hw_slowdown", "thermal", "power_brake", ...
  int other_processes = 0;
  int temperature_c = 0;
  int pcie_generation = 0;
  int pcie_width = 0;
  bool throttles_unknown = false;  // NVML did not say, which is not the same as none
  bool other_processes_unknown = false;
};

// A figure from the plugin, or from a hardware counter: see device/counter_names.hpp.
struct Metric {
  std::string name;
  double value = NAN;
  std::string unit;
};

struct FileRecord {
  std::string name;  // of a plugin or a buffer; or a scenario's title
  std::string path;
  std::string hash;
  std::string version;  // a plugin's own
};

// An interpreter or a library.
struct Software {
  std::string name;
  std::string version;
};

// What passes for a problem's answer, and should not.
struct TrivialAnswer {
  std::string answer;                // "zeros", or the name of an input
  bool refused_when_signed = false;  // it does not pass on the signed draw
};

// Of the whole card, under a sustained load.
struct Energy {
  double joules = 0;  // for each launch
  double watts = 0;
};

// One of Triton's autotuners, at one of its keys. It has a list of configurations, its entries.
struct Autotuner {
  std::string kernel;
  std::string source;  // a hash of the kernel's text
  std::string key;
  bool operator==(const Autotuner&) const = default;
};

struct ListEntry : Autotuner {
  std::vector<Param> values;
};

// What `gpuhost grade` adds to the case of a solution, or of a problem's own model.
struct Grade {
  std::string problem, solution;  // as the user named them
  std::int64_t line = 0;          // of the batch; or its place among the operands
  // The stage at which it failed. Absent if it has not, or if the fault is not the solution's.
  std::optional<OpenEnum<GradingStage>> stage;
  double speed_up = 0;
  std::optional<double> own_share;  // its own kernels' share of the device's time
  bool changed_weights = false, carried_state = false;  // it was also right with these
  std::vector<std::string> untested_weights;
  bool overflows = false;  // on large inputs, where the model does not
};

inline constexpr const char* model_variant = "model";

// What a worker found out about one case.
struct Outcome {
  Status status = Status::ok;
  std::string message;
  std::optional<OpenEnum<Cause>> cause;
  OpenEnum<Timer> timer = Timer::trace;  // the one used
  std::optional<Timing> time;            // only if ok, and only in Mode::time
  OpenEnum<Checked> checked = Checked::every_launch;
  std::optional<OpenEnum<Inputs>> inputs;  // those used; absent if setup did not end
  std::int64_t launches = 0;
  std::int64_t checked_launches = 0;  // if that is not all of them, under a sustained load
  std::optional<bool> same_bits;  // whether launches on the same inputs all gave the same results
  std::optional<double> tolerance_used;  // the largest share
  std::string truth;  // the type of the float references on the device; the narrowest, if several
  bool own_reference = false;       // the variant was compared with its own results
  std::vector<FileRecord> files;    // that buffers were filled from
  std::vector<FileRecord> sources;  // other files that it read, which its run does not list
  std::vector<Software> software;   // that the plugin says it ran on
  bool signed_draw = false;         // it was also right on inputs with negative values
  std::vector<TrivialAnswer> trivial_answers;
  std::vector<ListEntry> autotuned;  // the entries that it ran with, in the order first called
  std::string fell_back;             // what a compiler said, when it left work to run eagerly
  std::string other_layout;          // how a result is laid out, if not as the reference's is
  std::uint64_t bytes = 0;           // declared work
  std::uint64_t flops = 0;
  std::uint64_t items = 0;
  std::string flop_type;           // the type of one of flop_peaks, or empty
  bool flop_type_assumed = false;  // guessed from float inputs, though tensor cores may be in use
  std::optional<std::uint64_t> peak_bytes;   // the most that a launch holds beyond what it found
  std::optional<std::uint64_t> saved_bytes;  // by the forward pass, for a launch that is backward
  std::uint64_t footprint_bytes = 0;         // of the lent buffers in the device's memory
  bool host_memory = false;  // some buffer is pinned or pageable: the memory's peak does not apply
  std::vector<std::string> unread;  // parameters that the variant never asked for
  std::vector<Metric> metrics;
  std::vector<Metric> counters;
  std::optional<Activity> activity;
  std::optional<Conditions> conditions;
  std::optional<Energy> energy;
  std::optional<Grade> grade;
};

inline bool failed(const Outcome& outcome) {
  return outcome.status != Status::ok && outcome.status != Status::skipped;
}

}  // namespace gpuhost
