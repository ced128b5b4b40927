#include "device/cuda/trace.hpp"

#include <cupti_activity.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <utility>

#include "device/cuda/cupti.hpp"
#include "device/cuda/gate.hpp"
#include "device/failure.hpp"

namespace gpuhost::device {
namespace {

constexpr std::size_t buffer_bytes = 1 << 18;
constexpr CUpti_ActivityKind timed_kinds[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
    CUPTI_ACTIVITY_KIND_MEMSET};

// CUPTI's callbacks take no argument of ours, and may come on a thread of its own.
struct Inbox {
  std::mutex mutex;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  std::unique_ptr<std::uint8_t[]> spare;  // CUPTI clears each buffer, and new pages would be slow
  std::atomic<std::uint64_t> lent = 0, returned = 0;  // buffers
  std::vector<Operation> operations;
  std::map<std::uint64_t, std::uint64_t> allocations;
  std::int64_t held_bytes = 0, peak_bytes = 0;  // of the device's, since the watch began
} inbox;

// Within a major version, later forms of each record only append to the ones read here.
template <class Record>
Operation read_operation(const CUpti_Activity* activity) {
  const auto& record = *reinterpret_cast<const Record*>(activity);
  return {record.start, record.end, record.correlationId, record.streamId};
}

Operation read_kernel(const CUpti_Activity* activity) {
  const auto& record = *reinterpret_cast<const CUpti_ActivityKernel9*>(activity);
  Operation kernel = read_operation<CUpti_ActivityKernel9>(activity);
  kernel.kernel = record.name != nullptr ? record.name : "";
  kernel.grid = {record.gridX, record.gridY, record.gridZ};
  kernel.block = {record.blockX, record.blockY, record.blockZ};
  kernel.registers = record.registersPerThread;
  kernel.shared_bytes = record.staticSharedMemory + record.dynamicSharedMemory;
  return kernel;
}

void read_allocation(const CUpti_Activity* activity) {
  const auto& record = *reinterpret_cast<const CUpti_ActivityMemory3*>(activity);
  const std::uint64_t address = record.address;
  const bool allocates =
      record.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION;
  if (allocates) {
    inbox.allocations[address] = record.bytes;
  } else {
    inbox.allocations.erase(address);
  }
  if (record.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_DEVICE &&
      record.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_MANAGED) {
    return;
  }
  inbox.held_bytes += (allocates ? 1 : -1) * static_cast<std::int64_t>(record.bytes);
  inbox.peak_bytes = std::max(inbox.peak_bytes, inbox.held_bytes);
}

// The clock that CUPTI starts with, which a later user may count on.
std::uint64_t CUPTIAPI timestamp_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  const std::lock_guard lock(inbox.mutex);
  *buffer = inbox.spare ? inbox.spare.release() : new std::uint8_t[buffer_bytes];
  ++inbox.lent;
  *size = buffer_bytes;
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                          std::size_t used) {
  const std::lock_guard lock(inbox.mutex);
  inbox.spare.reset(buffer);
  CUpti_Activity* activity = nullptr;
  while (inbox.next_record(buffer, used, &activity) == CUPTI_SUCCESS) {
    if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      inbox.operations.push_back(read_kernel(activity));
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      inbox.operations.push_back(read_operation<CUpti_ActivityMemcpy5>(activity));
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
      inbox.operations.push_back(read_operation<CUpti_ActivityMemcpyPtoP4>(activity));
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      inbox.operations.push_back(read_operation<CUpti_ActivityMemset4>(activity));
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMORY2) {
      read_allocation(activity);
    }
  }
  ++inbox.returned;
}

}  // namespace

struct Trace::Api {
  Library library = open_cupti();
  GPUHOST_IMPORT(cuptiActivityRegisterCallbacks);
  GPUHOST_IMPORT(cuptiActivityRegisterTimestampCallback);
  GPUHOST_IMPORT(cuptiActivitySetAttribute);
  GPUHOST_IMPORT(cuptiActivityEnable);
  GPUHOST_IMPORT(cuptiActivityDisable);
  GPUHOST_IMPORT(cuptiActivityFlushAll);
  GPUHOST_IMPORT(cuptiActivityGetNextRecord);
  GPUHOST_IMPORT(cuptiActivityGetNumDroppedRecords);
};

Trace::Trace(const Context& context) : api_(std::make_unique<Api>()) {
  // With a buffer for each thread, a new thread's first record may come after its kernel has run
  // and the trace has been read. A CUPTI too old for the attribute has only one buffer, and refuses
  // this.
  constexpr auto per_thread_buffers = static_cast<CUpti_ActivityAttribute>(9);
  std::uint8_t off = 0;
  std::size_t size = sizeof off;
  api_->cuptiActivitySetAttribute(per_thread_buffers, &size, &off);
  // PyTorch's profiler leaves CUPTI counting in the processor's cycles. It sets its own clock and
  // callbacks again whenever it starts.
  require_cupti(api_->library, api_->cuptiActivityRegisterTimestampCallback(timestamp_ns));
  inbox.next_record = api_->cuptiActivityGetNextRecord;
  require_cupti(api_->library, api_->cuptiActivityRegisterCallbacks(lend_buffer, take_buffer));
  // CUPTI's first watch on memory adds to its lasting cost, which the meter is about to measure.
  watch_memory(true);
  watch_memory(false);
  record(true);
  if (records_a_kernel(context)) return;
  record(false);
  throw Unavailable("it starts, but records no kernel's time");
}

Trace::~Trace() = default;

// Under WSL2, or beside another tool, each call can succeed with no records, or with empty ones.
bool Trace::records_a_kernel(const Context& context) {
  const Gate mark(context, 0);
  context.launch(context.empty, context.stream, 1, 1);
  context.mark_end();
  context.mark_close();
  context.wait();
  try {
    const std::vector<Operation> operations = take_operations();
    if (operations.empty()) return false;
    utility_stream_ = std::ranges::max(operations, {}, &Operation::call).stream;
    const std::vector<TracedLaunch> launches = group_launches(operations, utility_stream_);
    return launches.size() == 1 && launches[0].operations.size() == 1;
  } catch (const CaseFailure&) {
    return false;
  }
}

void Trace::record(bool on) {
  if (on == recording_) return;
  for (const CUpti_ActivityKind kind : timed_kinds) {
    require_cupti(api_->library,
                  (on ? api_->cuptiActivityEnable : api_->cuptiActivityDisable)(kind));
  }
  recording_ = on;
}

void Trace::stop() {
  record(false);
  take_operations();
}

// A plain flush keeps back any buffer with an unfinished record. A forced one does not, but adds a
// quarter of a millisecond to the next launch.
void Trace::flush() {
  const std::uint64_t lent = inbox.lent;
  require_cupti(api_->library, api_->cuptiActivityFlushAll(0));
  if (inbox.returned < lent)
    require_cupti(api_->library, api_->cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  std::size_t dropped = 0;
  api_->cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped);
  if (dropped != 0) {
    throw CaseFailure(Status::error, "the trace lost records; try timer = \"events\"");
  }
}

std::vector<Operation> Trace::take_operations() {
  flush();
  const std::lock_guard lock(inbox.mutex);
  return std::exchange(inbox.operations, {});
}

std::vector<TracedLaunch> Trace::collect() {
  return group_launches(take_operations(), utility_stream_);
}

std::int64_t Trace::allocated_bytes() {
  watch_memory(true);
  counts_leaks_ = true;
  flush();
  const std::lock_guard lock(inbox.mutex);
  std::uint64_t total = 0;
  for (const auto& [address, bytes] : inbox.allocations) total += bytes;
  return static_cast<std::int64_t>(total);
}

void Trace::watch_memory(bool on) {
  if (on != watching_memory_ && !counts_leaks_) {
    const auto set = on ? api_->cuptiActivityEnable : api_->cuptiActivityDisable;
    require_cupti(api_->library, set(CUPTI_ACTIVITY_KIND_MEMORY2));
    watching_memory_ = on;
  }
  if (!on) return;
  flush();
  const std::lock_guard lock(inbox.mutex);
  inbox.held_bytes = inbox.peak_bytes = 0;
}

std::uint64_t Trace::peak_bytes() {
  flush();
  const std::lock_guard lock(inbox.mutex);
  return static_cast<std::uint64_t>(inbox.peak_bytes);
}

}  // namespace gpuhost::device
