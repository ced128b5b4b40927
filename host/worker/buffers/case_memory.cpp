#include "worker/buffers/case_memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/units.hpp"
#include "device/failure.hpp"

namespace gpuhost::worker {
namespace {

[[noreturn]] void refuse_size(const device::Memory& memory, std::uint64_t needed,
                              std::uint64_t available) {
  const std::string message =
      fmt::format("too large: it needs at least {} of {} memory, and {} is available",
                  show_bytes(needed), memory.on_host() ? "host" : "GPU", show_bytes(available));
  // Even an idle device keeps some for its system and for this process.
  const std::uint64_t total = memory.total_bytes();
  const std::uint64_t overhead = std::max<std::uint64_t>(total / 20, 1 << 30);
  if (needed + overhead > total) throw device::CaseFailure(Status::skipped, message);
  throw device::MemoryInUse(
      fmt::format("{}; the rest of the {} is in use", message, show_bytes(total)));
}

}  // namespace

// Nothing if none fits. What does not fit is then freed, to make room.
device::Allocation CaseMemory::take_spare(const device::Memory& memory, std::uint64_t bytes) {
  const auto spare = std::ranges::find_if(spares_, [&](const Spare& one) {
    return one.memory == &memory && one.storage.region.bytes == bytes;
  });
  if (spare == spares_.end()) {
    spares_.clear();
    return {};
  }
  device::Allocation storage = std::move(spare->storage);
  spares_.erase(spare);
  return storage;
}

device::Allocation CaseMemory::allocate_apart(device::Memory& memory, std::uint64_t bytes,
                                              device::Placement placement) {
  device::Allocation allocation = memory.allocate(bytes, placement);
  if (!allocation.owner && make_room_()) allocation = memory.allocate(bytes, placement);
  const std::uint64_t held = memory.on_host() ? host_bytes_ : device_bytes_;
  if (!allocation.owner) refuse_size(memory, held + bytes, held + memory.available_bytes());
  return allocation;
}

device::Allocation CaseMemory::allocate(device::Memory& memory, std::uint64_t bytes,
                                        device::Placement placement) {
  device::Allocation allocation = take_spare(memory, bytes);
  if (!allocation.owner) allocation = allocate_apart(memory, bytes, placement);
  (memory.on_host() ? host_bytes_ : device_bytes_) += bytes;
  return allocation;
}

// An interpreter's view may outlive its case, and must not come to see another's buffer.
void CaseMemory::keep_as_spare(const device::Memory& memory, device::Allocation storage) {
  if (storage.owner.use_count() == 1) spares_.push_back({&memory, std::move(storage)});
}

}  // namespace gpuhost::worker
