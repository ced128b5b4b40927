// The launches in a trace, and what each adds up to. There is no CUDA here.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "results/record.hpp"

namespace gpuhost::device {

// A kernel, a copy or a memset.
struct Operation {
  std::uint64_t start = 0, end = 0;
  std::uint32_t call = 0;  // counts the API calls, so it gives the order of enqueueing
  std::uint32_t stream = 0;
  const char* kernel = nullptr;  // its mangled name; null for the others
  std::array<std::int64_t, 3> grid{}, block{};
  int registers = 0;
  std::uint64_t shared_bytes = 0;
};

// The local memory that each thread of a kernel has, by its mangled name.
using LocalBytes = std::function<std::uint64_t(const char* kernel)>;

// All that was enqueued, on any stream, from a gate until the results had been digested.
struct TracedLaunch {
  Operation gate, end;  // on the plugin's stream, before and after what launch put there
  std::vector<Operation> operations;

  // First start to last end; 0 if there is no operation.
  double span_ns() const;
  // The same, widened to the stream's own start and end.
  double stream_span_ns() const;
  // The longer of the stream's two waits that no operation explains: at its start and at its end.
  double unexplained_ns() const;
  // How long operations went on after the stream's end.
  double overhang_ns() const;
  // The part of the span in which something ran.
  double busy_ns() const;
  bool used_other_stream() const;
  // Whether it is one operation, on another stream.
  bool is_lone_and_elsewhere() const { return operations.size() == 1 && used_other_stream(); }
  // Whether all of it ran after the gate and before the stream's end.
  bool stayed_in_stream() const;
  Activity summary(const LocalBytes& local_bytes) const;
};

// The host's own work is left out: its marks, its turnovers, and all that is on `utility_stream`.
// Throws CaseFailure if an operation of a launch has no time.
std::vector<TracedLaunch> group_launches(std::vector<Operation> operations,
                                         std::uint32_t utility_stream);

}  // namespace gpuhost::device
