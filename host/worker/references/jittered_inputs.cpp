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

double jitter_inputs(Buffers& buffers, const Probe& probe) {
  double jitter = 0;
  buffers.device().wait();
  for (Buffer& buffer : buffers.all())
    jitter = std::max(jitter, jitter_buffer(buffer, buffer.start(), probe));
  return jitter;
}

void jitter_for_launch(Buffers& buffers, const Probe& probe) {
  buffers.device().wait();
  for (Buffer& buffer : buffers.all()) jitter_buffer(buffer, buffer.region(), probe);
}

SavedInputs::SavedInputs(Buffers& buffers) : buffers_(buffers) {
  for (Buffer& buffer : buffers.all()) {
    if (!is_jittered_by_host(buffer)) continue;
    saved_.push_back({buffer});
    if (buffer.seeded) continue;
    saved_.back().copy = buffers.allocate_apart(*buffer.memory, buffer.start().bytes);
    buffer.memory->copy(saved_.back().copy.region, buffer.start().data);
  }
}

void SavedInputs::restore() {
  buffers_.device().wait();
  for (auto& [buffer, copy] : saved_) {
    if (buffer.seeded) {
      buffer.memory->fill(buffer.start(), *buffer.seeded);
    } else {
      buffer.memory->copy(buffer.start(), copy.region.data);
    }
    buffer.is_jittered = buffer.original_copy_valid = false;
  }
  buffers_.device().wait();
}

}  // namespace gpuhost::worker
