#include "worker/buffers/buffer_reader.hpp"

#include <fmt/core.h>

#include "device/cpu/host_memory.hpp"
#include "device/failure.hpp"

namespace gpuhost::worker {

void BufferReader::share(const std::function<void()>& loop) {
  ++loops_;
  loop();
  if (--loops_ == 0) settled_ = false;
}

// The callback that asks may itself have written to scratch, or in setup to anything.
void BufferReader::settle() {
  if (settled_) return;
  const std::lock_guard lock(mutex_);
  if (settled_) return;
  memory_.device().wait();
  for (Buffer& buffer : buffers_.all()) {
    if (!buffers_.sealed() || buffer.role == GPUHOST_SCRATCH) buffer.current_copy_valid = false;
  }
  settled_ = loops_ > 0;
}

device::Region BufferReader::source(const Buffer& buffer, std::uint32_t when) const {
  if (when == GPUHOST_CURRENT || buffer.role == GPUHOST_INPUT) return buffer.region();
  if (when != GPUHOST_ORIGINAL || buffer.role != GPUHOST_IN_OUT) {
    throw device::CaseFailure(Status::error,
                              fmt::format("the buffer \"{}\" has no original", buffer.name));
  }
  return buffer.start();
}

// Until the next draw.
bool BufferReader::is_constant(const Buffer& buffer, std::uint32_t when) const {
  return buffers_.sealed() && (buffer.role == GPUHOST_INPUT || when == GPUHOST_ORIGINAL);
}

const std::byte* BufferReader::view(Buffer& buffer, std::uint32_t when) {
  const device::Region from = source(buffer, when);
  settle();
  if (buffer.memory->on_host()) return from.data;

  const std::lock_guard lock(mutex_);
  const bool constant = is_constant(buffer, when);
  device::Allocation& held = constant ? buffer.original_copy : buffer.current_copy;
  bool& valid = constant ? buffer.original_copy_valid : buffer.current_copy_valid;
  if (valid) return held.region.data;

  device::Memory& host = memory_.device().memory(GPUHOST_SPACE_PAGEABLE);
  const bool computed = constant && buffer.seeded && !buffer.is_jittered;
  if (!held.owner) {
    held = memory_.allocate(host, from.bytes);
    if (!computed) host.set_pattern(held.region, 0);  // faults the pages in on all cores
  }
  if (computed) {
    host.fill(held.region, *buffer.seeded);
  } else {
    buffer.memory->download(held.region.data, from);
  }
  valid = true;
  return held.region.data;
}

void BufferReader::copy(const Buffer& buffer, std::uint32_t when, std::uint64_t first,
                        std::uint64_t count, void* destination) {
  const device::Region from = source(buffer, when);
  if (first > buffer.handle.count || count > buffer.handle.count - first) {
    throw device::CaseFailure(
        Status::error, fmt::format("it asked for {} elements from {}[{}], which has {}", count,
                                   buffer.name, first, buffer.handle.count));
  }
  const std::uint64_t size = buffer.type.bytes;
  if (is_constant(buffer, when) && buffer.seeded && !buffer.is_jittered &&
      !buffer.memory->on_host()) {
    device::generate(*buffer.seeded, first, count, destination);
  } else {
    settle();
    buffer.memory->download(destination, {from.data + first * size, count * size});
  }
}

}  // namespace gpuhost::worker
