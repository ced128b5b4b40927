// The vocabulary that scenarios, workers and records share, with the names that files use for it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gpuhost {

using Value = std::variant<std::int64_t, double, bool, std::string>;

struct Param {
  std::string name;
  Value value;
  bool operator==(const Param&) const = default;
};

// One of a variant's tuned values, and what it may be. All have one type; the first is the default.
struct Tunable {
  std::string name;
  std::vector<Value> values;
  bool is_template_argument = false;  // so a kernel file defines no macro for it
};

enum class Status { ok, wrong, crashed, timeout, error, skipped };
enum class DeviceKind { cpu, cuda };
// A scenario chooses among the first three. `clock` times CPU variants; `stream` and `wall` take
// over from a trace that has missed some of the work.
enum class Timer { trace, events, graph, clock, stream, wall };
enum class Cache { cold, warm, dirty };
enum class Inputs { fresh, fixed };
enum class Load { burst, sustained };
// Which of the launches behind a time were checked.
enum class Checked { every_launch, first_and_last, replay_end, load_end, round_end };
// Why sampling stopped.
enum class Stop { precision, budget, max_samples, clock_fell, outpaced };
enum class Mode { time, sanitize, profile };
// Why a case could not be launched: its code failed to compile, or it needs more threads, registers
// or shared memory than the device has.
enum class Cause { compiler, resources };
// The part of a search that a record comes from.
enum class Stage { trial, final, sustained };
// How far a graded solution got.
enum class GradingStage { import, compile, launch, check };
enum class Precision { as_written, fp32, fp16, bf16 };
// Why a search made no more trials.
enum class SearchEnd { exhausted, no_gain, budget, none_found };

constexpr auto enum_names(Status) {
  return std::to_array<std::string_view>({"ok", "wrong", "crashed", "timeout", "error", "skipped"});
}
constexpr auto enum_names(DeviceKind) { return std::to_array<std::string_view>({"cpu", "cuda"}); }
constexpr auto enum_names(Timer) {
  return std::to_array<std::string_view>({"trace", "events", "graph", "clock", "stream", "wall"});
}
constexpr auto enum_names(Cache) {
  return std::to_array<std::string_view>({"cold", "warm", "dirty"});
}
constexpr auto enum_names(Inputs) { return std::to_array<std::string_view>({"fresh", "fixed"}); }
constexpr auto enum_names(Load) { return std::to_array<std::string_view>({"burst", "sustained"}); }
constexpr auto enum_names(Checked) {
  return std::to_array<std::string_view>(
      {"every_launch", "first_and_last", "replay_end", "load_end", "round_end"});
}
constexpr auto enum_names(Stop) {
  return std::to_array<std::string_view>(
      {"precision", "budget", "max_samples", "clock_fell", "outpaced"});
}
constexpr auto enum_names(Mode) {
  return std::to_array<std::string_view>({"time", "sanitize", "profile"});
}
constexpr auto enum_names(Cause) {
  return std::to_array<std::string_view>({"compiler", "resources"});
}
constexpr auto enum_names(Stage) {
  return std::to_array<std::string_view>({"trial", "final", "sustained"});
}
constexpr auto enum_names(GradingStage) {
  return std::to_array<std::string_view>({"import", "compile", "launch", "check"});
}
constexpr auto enum_names(Precision) {
  return std::to_array<std::string_view>({"as_written", "fp32", "fp16", "bf16"});
}
constexpr auto enum_names(SearchEnd) {
  return std::to_array<std::string_view>({"exhausted", "no_gain", "budget", "none_found"});
}

// For any enum that has an enum_names() beside it, in the order of its enumerators.
template <class Enum>
inline constexpr auto names_of = enum_names(Enum{});

template <class Enum>
std::string name_of(Enum value) {
  return std::string(names_of<Enum>.at(static_cast<std::size_t>(value)));
}

template <class Enum>
std::optional<Enum> named(std::string_view name) {
  for (std::size_t i = 0; i < names_of<Enum>.size(); ++i) {
    if (names_of<Enum>[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

// An enum as a file holds it. A later gpuhost may write a name that this one lacks, which is kept,
// and equals no enumerator.
template <class Enum>
class OpenEnum {
 public:
  OpenEnum(Enum value = {}) : name_(name_of(value)) {}
  explicit OpenEnum(std::string name) : name_(std::move(name)) {}

  bool operator==(const OpenEnum&) const = default;
  const std::string& name() const { return name_; }

 private:
  std::string name_;
};

template <class Enum>
std::string name_of(const OpenEnum<Enum>& value) {
  return value.name();
}

// How a scenario asks for samples to be taken.
struct Sampling {
  double precision = 0.002;  // half the 95% interval, as a share of the median
  std::int64_t min_launches = 200;
  double budget_ns = 1e8;
  std::int64_t min_samples = 10;  // taken even past the budget
  std::int64_t max_samples = 10000;
  std::optional<OpenEnum<Inputs>> inputs;  // absent: as the plugin declares
  OpenEnum<Load> load;
  bool operator==(const Sampling&) const = default;
};

inline constexpr double default_timeout_ns = 60e9;

}  // namespace gpuhost
