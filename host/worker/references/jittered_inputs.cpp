#include "worker/references/jittered_inputs.hpp"

#include <algorithm>

#include "core/hash.hpp"

namespace gpuhost::worker {
namespace {

bool is_jittered_by_host(const Buffer& buffer) {
  return buffer.is_input() && buffer.type.is_float && buffer.fill != GPUHOST_FILL_DRAWN;
}

double jitter_buffer(Buffer& buffer, device::Region region, const Probe& probe) {
  if (!is_jittered_by_host(buffer)) return 0;
  buffer.is_jittered = true;
  buffer.original_copy_valid = false;
  return jitter_array(*buffer.memory, region, buffer.type, probe, hash_bytes(buffer.name));
}

}  // namespace

double jitter_inputs(device::Device& device, Buffers& buffers, const Probe& probe) {
  double jitter = 0;
  device.wait();
  for (Buffer& buffer : buffers.all())
    jitter = std::max(jitter, jitter_buffer(buffer, buffer.start(), probe));
  return jitter;
}

void jitter_for_launch(device::Device& device, Buffers& buffers, const Probe& probe) {
  device.wait();
  for (Buffer& buffer : buffers.all()) jitter_buffer(buffer, buffer.region(), probe);
}

SavedInputs::SavedInputs(CaseMemory& memory, Buffers& buffers) : device_(memory.device()) {
  for (Buffer& buffer : buffers.all()) {
    if (!is_jittered_by_host(buffer)) continue;
    saved_.push_back({buffer});
    if (buffer.seeded) continue;
    saved_.back().copy = memory.allocate_apart(*buffer.memory, buffer.start().bytes);
    buffer.memory->copy(saved_.back().copy.region, buffer.start().data);
  }
}

void SavedInputs::restore() {
  device_.wait();
  for (auto& [buffer, copy] : saved_) {
    if (buffer.seeded) {
      buffer.memory->fill(buffer.start(), *buffer.seeded);
    } else {
      buffer.memory->copy(buffer.start(), copy.region.data);
    }
    buffer.is_jittered = buffer.original_copy_valid = false;
  }
  device_.wait();
}

}  // namespace gpuhost::worker
