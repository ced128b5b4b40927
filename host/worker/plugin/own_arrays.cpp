#include "worker/plugin/own_arrays.hpp"

#include <algorithm>

#include "device/failure.hpp"
#include "worker/checks/digest_check.hpp"

namespace gpuhost::worker {
namespace {

device::Strided packed(const Buffer& like, void* data) {
  return {data, like.handle.count, like.type.bytes};
}

device::Strided layout_of(const Buffer& like, const gpuhost_array& array) {
  device::Strided layout = packed(like, array.data);
  if (array.data == nullptr || reinterpret_cast<std::uintptr_t>(array.data) % like.type.bytes != 0)
    throw device::CaseFailure(Status::error,
                              "the array for " + like.name + " is null or unaligned");
  if (array.strides == nullptr) return layout;
  layout.rank = like.handle.rank;
  std::ranges::copy(like.shape, layout.shape);
  std::copy_n(array.strides, layout.rank, layout.strides);
  return layout;
}

// A thread that is still writing would otherwise have all the time that the copy takes.
void copy_on_host(const Buffer& to, const device::Strided& from) {
  const std::uint64_t at_once = glance_at(from);
  const device::Strided copy = packed(to, to.region().data);
  if (from.rank == 0) {
    to.memory->upload(to.region(), from.data);
  } else {
    to.memory->copy_strided({copy, from});
  }
  if (glance_at(copy) != at_once) throw late_work();
}

// By way of a packed copy on the array's own side.
void copy_across(CaseMemory& case_memory, const Buffer& to, device::Memory& memory,
                 device::Strided from) {
  device::Allocation stage;
  if (from.rank != 0) {
    stage = case_memory.allocate_apart(memory, to.region().bytes);
    memory.copy_strided({packed(to, stage.region.data), from});
    from.data = stage.region.data;
  }
  if (memory.on_host()) return to.memory->upload(to.region(), from.data);
  memory.download(to.region().data, {static_cast<std::byte*>(from.data), to.region().bytes});
}

}  // namespace

device::Memory& memory_of(const gpuhost_array& array, device::Device& device) {
  const bool on_host = (array.flags & GPUHOST_ARRAY_ON_HOST) != 0;
  return device.memory(on_host ? GPUHOST_SPACE_PAGEABLE : GPUHOST_SPACE_DEVICE);
}

void store_array(CaseMemory& case_memory, Buffer& buffer, const gpuhost_array& array,
                 bool is_result) {
  if (buffer.handle.count == 0) return;
  const device::Strided from = layout_of(buffer, array);
  device::Memory& memory = memory_of(array, case_memory.device());
  case_memory.device().wait();
  if (memory.on_host() != buffer.memory->on_host()) {
    copy_across(case_memory, buffer, memory, from);
  } else if (memory.on_host()) {
    copy_on_host(buffer, from);
  } else {
    memory.copy_strided({packed(buffer, buffer.region().data), from});
  }
  if (buffer.original.owner && !is_result)
    buffer.memory->copy(buffer.original.region, buffer.region().data);
  buffer.seeded.reset();
  buffer.current_copy_valid = buffer.original_copy_valid = false;
  case_memory.device().wait();
}

void poison_array(device::Device& device, const Buffers& buffers, const Buffer& like,
                  const gpuhost_array& array) {
  const auto holds_it = [&](const Buffer& lent) {
    return std::less_equal<void*>()(lent.region().data, array.data) &&
           std::less<void*>()(array.data, lent.region().end());
  };
  if (like.handle.count == 0 || std::ranges::any_of(buffers.all(), holds_it)) return;
  memory_of(array, device)
      .copy_strided(
          {.to = layout_of(like, array), .bits = poison_bits(like.type, buffers.turn() + 1)});
  device.wait();
}

}  // namespace gpuhost::worker
