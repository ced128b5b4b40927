#include "device/traced_launch.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>
#include <tuple>

#include "device/failure.hpp"
#include "device/kernel_names.hpp"

namespace gpuhost::device {
namespace {

std::vector<KernelRecord> kernels_of(const std::vector<Operation>& operations,
                                     const LocalBytes& local_bytes) {
  using Shape = std::array<std::int64_t, 3>;
  std::map<std::tuple<std::string_view, Shape, Shape>, KernelRecord> by_shape;
  for (const Operation& operation : operations) {
    if (operation.kernel == nullptr) continue;
    KernelRecord& kernel = by_shape[{operation.kernel, operation.grid, operation.block}];
    if (kernel.count == 0) {
      kernel = {operation.kernel,    operation.grid,         operation.block,
                operation.registers, operation.shared_bytes, local_bytes(operation.kernel)};
    }
    ++kernel.count;
    kernel.busy_ns += static_cast<double>(operation.end - operation.start);
  }
  std::vector<KernelRecord> kernels;
  kernels.reserve(by_shape.size());
  for (auto& [shape, kernel] : by_shape) kernels.push_back(std::move(kernel));
  std::ranges::stable_sort(kernels, std::greater(), &KernelRecord::busy_ns);
  name_kernels(kernels);
  return kernels;
}

bool is_kernel(const Operation& operation, std::string_view name) {
  return operation.kernel != nullptr && operation.kernel == name;
}

// The host's own work between a launch's end and its closing mark: it collects, poisons what it has
// collected, and digests.
bool takes_results(const Operation& operation) {
  return is_kernel(operation, "gpuhost_copy_strided") || is_kernel(operation, "gpuhost_digest");
}

bool begins_turnover(const Operation& operation) {
  return is_kernel(operation, "gpuhost_turnover_digest");
}

bool ends_turnover(const Operation& operation) {
  return is_kernel(operation, "gpuhost_turnover_write") || is_kernel(operation, "gpuhost_touch") ||
         is_kernel(operation, "gpuhost_fill");
}

// A plugin's kernel may have the name of the host's mark, but comes before it. What follows the
// mark is the rest of a turnover, or work that a thread of the plugin's enqueued late.
bool take_end_mark(TracedLaunch& launch) {
  std::vector<Operation>& operations = launch.operations;
  const auto mark = std::find_if(operations.rbegin(), operations.rend(), [](const Operation& one) {
    return is_kernel(one, "gpuhost_end") || begins_turnover(one);
  });
  if (mark == operations.rend()) return false;
  launch.end = *mark;
  const auto after = operations.erase(std::next(mark).base());
  operations.erase(std::remove_if(after, operations.end(), ends_turnover), operations.end());
  return true;
}

std::uint64_t first_start(const std::vector<Operation>& operations) {
  std::uint64_t first = UINT64_MAX;
  for (const Operation& operation : operations) first = std::min(first, operation.start);
  return first;
}

std::uint64_t last_end(const std::vector<Operation>& operations) {
  std::uint64_t last = 0;
  for (const Operation& operation : operations) last = std::max(last, operation.end);
  return last;
}

double interval_ns(std::uint64_t from, std::uint64_t to) {
  return to > from ? static_cast<double>(to - from) : 0;
}

}  // namespace

std::vector<TracedLaunch> group_launches(std::vector<Operation> operations,
                                         std::uint32_t utility_stream) {
  std::ranges::stable_sort(operations, {}, &Operation::call);

  std::vector<TracedLaunch> launches;
  std::optional<TracedLaunch> open;
  bool turned_over = false;  // then the next gate closes the launch
  const auto close = [&] {
    if (take_end_mark(*open)) launches.push_back(std::move(*open));
  };
  for (const Operation& operation : operations) {
    if (operation.stream == utility_stream) {
      if (takes_results(operation)) continue;
      if (open && is_kernel(operation, "gpuhost_close")) close();
      open.reset();
    } else if (is_kernel(operation, "gpuhost_gate") && (!open || turned_over)) {
      if (open) close();
      open = TracedLaunch{.gate = operation};
      turned_over = false;
    } else if (!open) {
      continue;
    } else if (operation.start == 0 || operation.end < operation.start) {
      throw CaseFailure(Status::error,
                        "the trace has a record with no time; try timer = \"events\"");
    } else {
      open->operations.push_back(operation);
      turned_over = turned_over || begins_turnover(operation);
    }
  }
  return launches;
}

double TracedLaunch::span_ns() const {
  return interval_ns(first_start(operations), last_end(operations));
}

double TracedLaunch::stream_span_ns() const {
  return interval_ns(std::min(gate.end, first_start(operations)),
                     std::max(end.start, last_end(operations)));
}

double TracedLaunch::unexplained_ns() const {
  return std::max(interval_ns(gate.end, std::min(end.start, first_start(operations))),
                  interval_ns(std::max(gate.end, last_end(operations)), end.start));
}

double TracedLaunch::overhang_ns() const { return interval_ns(end.end, last_end(operations)); }

double TracedLaunch::busy_ns() const {
  std::vector<Operation> in_order = operations;
  std::ranges::sort(in_order, {}, &Operation::start);
  std::uint64_t busy = 0, reached = 0;
  for (const Operation& operation : in_order) {
    if (operation.end > reached) busy += operation.end - std::max(reached, operation.start);
    reached = std::max(reached, operation.end);
  }
  return static_cast<double>(busy);
}

bool TracedLaunch::used_other_stream() const {
  return std::ranges::any_of(operations,
                             [this](const Operation& one) { return one.stream != gate.stream; });
}

bool TracedLaunch::stayed_in_stream() const {
  return std::ranges::all_of(operations, [this](const Operation& operation) {
    return operation.stream == gate.stream ||
           (operation.start >= gate.end && operation.end <= end.start);
  });
}

Activity TracedLaunch::summary(const LocalBytes& local_bytes) const {
  double copies_ns = 0;
  for (const Operation& operation : operations) {
    if (operation.kernel == nullptr) copies_ns += interval_ns(operation.start, operation.end);
  }
  return {.kernels = kernels_of(operations, local_bytes),
          .operations = static_cast<std::int64_t>(operations.size()),
          .other_stream = used_other_stream(),
          .span_ns = span_ns(),
          .busy_ns = busy_ns(),
          .copies_ns = copies_ns};
}

}  // namespace gpuhost::device
