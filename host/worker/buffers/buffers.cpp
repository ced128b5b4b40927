#include "worker/buffers/buffers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "device/failure.hpp"
#include "worker/buffers/fills.hpp"
#include "worker/buffers/input_trials.hpp"

namespace gpuhost::worker {

void Buffers::clear(bool other_inputs) {
  withheld_keys_.clear();
  for (const Buffer& buffer : buffers_) {
    if (other_inputs && buffer.first_key) withheld_keys_[buffer.name] = *buffer.first_key;
  }
  buffers_.clear();
  files_.clear();
  memory_.release();
  sealed_ = false;
}

void Buffers::keep_as_spares() {
  for (Buffer& buffer : buffers_) {
    if (buffer.misalignment == 0 && !buffer.home.owner)
      memory_.keep_as_spare(*buffer.memory, std::move(buffer.storage));
    memory_.keep_as_spare(*buffer.memory, std::move(buffer.original));
  }
}

const Buffer& Buffers::lend(const gpuhost_buffer_spec& spec) {
  const ElementType& type = validate(spec);
  for (const Buffer& other : buffers_) {
    if (other.name == spec.name) {
      throw device::CaseFailure(Status::error,
                                fmt::format("two buffers are named \"{}\"", spec.name));
    }
  }
  std::optional<FileContents> file;
  if (spec.fill == GPUHOST_FILL_FILE) file = read_fill(spec, type, plan_.request.folder);
  device::Memory& memory = memory_.device().memory(spec.space);
  const std::uint64_t bytes = file ? file->tensor.bytes.size() : spec.count * type.bytes;
  device::Allocation storage =
      memory_.allocate(memory, spec.misalignment + bytes,
                       plan_.sanitized ? device::Placement::exact : device::Placement::guarded);
  Buffer& buffer = buffers_.emplace_back(Buffer{.name = spec.name,
                                                .type = type,
                                                .shape = file ? file->tensor.shape : shape_of(spec),
                                                .role = spec.role,
                                                .flags = spec.flags,
                                                .space = spec.space,
                                                .fill = spec.fill,
                                                .memory = &memory});
  // On values from outside the fill's range, the right answer may not be finite: verify decides.
  if (leaves_range(plan_.request.trial)) buffer.flags |= GPUHOST_BUFFER_NON_FINITE;
  buffer.slack_pattern = slack_pattern(type, buffers_.size());
  buffer.misalignment = spec.misalignment;
  buffer.hold_part(std::move(storage), bytes);
  const device::Region region = buffer.region();

  if (file) {
    memory.upload(region, file->tensor.bytes.data());
    files_.push_back(file->record);
  } else if (spec.fill == GPUHOST_FILL_DATA) {
    memory.upload(region, spec.data);
  } else if (spec.fill == GPUHOST_FILL_DRAWN) {
    buffer.drawn_by_plugin = (spec.flags & GPUHOST_BUFFER_FIXED) == 0;
    memory.set_pattern(region, 0);
  } else if (buffer.is_input()) {
    fill_first(buffer, spec);
  } else if (spec.role == GPUHOST_SCRATCH || memory.on_host()) {
    memory.set_pattern(region, 0);  // host pages count as taken only once they are written
  }
  memory_.device().wait();
  return buffer;
}

void Buffers::fill_first(Buffer& buffer, const gpuhost_buffer_spec& spec) {
  device::Fill fill = resolve_fill(spec, buffer.type, plan_.request.seed);
  if (withheld_keys_.contains(buffer.name)) fill.key = ~fill.key;
  if (const auto values = trial_values(plan_.request, spec, fill)) {
    buffer.memory->upload(buffer.region(), values->data());
    return;
  }
  buffer.seeded = fill;
  buffer.memory->fill(buffer.region(), fill);
  buffer.seeded_digest = buffer.digest();
}

std::uint64_t Buffers::digest_of_plugins_draw() {
  std::uint64_t digest = 0;
  for (const Buffer& buffer : buffers_) {
    if (!buffer.drawn_by_plugin) continue;
    digest = device::scramble(digest, buffer.digest());
  }
  return digest;
}

void Buffers::fix_plugins_draw() {
  for (Buffer& buffer : buffers_) buffer.drawn_by_plugin = false;
}

// The system may give the same pages again. A buffer ends near the end of its pages, so each place
// asks for another amount of slack, which gives it another address.
void Buffers::move_plugins_draw(std::uint64_t place) {
  constexpr std::uint64_t places = 1 << 14;
  const bool is_new = place != 0 && std::exchange(last_place_, place) != place;
  for (Buffer& buffer : buffers_) {
    if (!buffer.drawn_by_plugin) continue;
    if (!buffer.home.owner) buffer.home = buffer.storage;
    if (is_new) {
      const std::uint64_t bytes = buffer.region().bytes;
      buffer.away = buffer.memory->allocate(
          buffer.misalignment + bytes + (1 + place % places) * device::buffer_alignment,
          device::Placement::guarded);
      if (buffer.away.owner) {
        buffer.hold_part(buffer.away, bytes);
        buffer.away = buffer.storage;
      }
    }
    buffer.hold(place != 0 && buffer.away.owner ? buffer.away : buffer.home);
  }
}

void Buffers::seal(bool fresh) {
  memory_.device().wait();
  for (Buffer& buffer : buffers_) {
    if (buffer.seeded && buffer.digest() != buffer.seeded_digest) {
      buffer.seeded.reset();  // setup wrote over it
    }
    if (fresh && buffer.seeded && is_random(*buffer.seeded) && buffer.handle.count != 0 &&
        (buffer.flags & GPUHOST_BUFFER_FIXED) == 0) {
      const auto withheld = withheld_keys_.find(buffer.name);
      buffer.first_key = withheld != withheld_keys_.end() ? withheld->second : buffer.seeded->key;
    }
    if (buffer.role == GPUHOST_IN_OUT) {
      buffer.original = memory_.allocate(*buffer.memory, buffer.region().bytes);
      buffer.memory->copy(buffer.original.region, buffer.region().data);
    }
    if (buffer.first_key && !withheld_keys_.empty()) refill(buffer, *buffer.fill_of_draw(0));
  }
  forget_views();
  memory_.free_spares();
  sealed_ = true;
}

std::vector<BufferWrite> Buffers::writes(const Draw& draw) const {
  std::vector<BufferWrite> writes;
  for (const Buffer& buffer : buffers_) {
    if (const auto write = buffer.restoring(draw.turn, !plan_.sanitized || plan_.is_reference))
      writes.push_back({buffer.memory, *write});
  }
  for (const Buffer& buffer : buffers_) {
    const auto fill = buffer.fill_of_draw(draw.number);
    if (!fill) continue;
    for (const device::Write& write : buffer.filling(*fill))
      writes.push_back({buffer.memory, write});
  }
  return writes;
}

void Buffers::note_written(const Draw& draw) {
  turn_ = draw.turn;
  for (Buffer& buffer : buffers_) {
    if (const auto fill = buffer.fill_of_draw(draw.number)) buffer.note_fill(*fill);
  }
  forget_views();
}

void Buffers::poison_results(std::int64_t turn) {
  for (const Buffer& buffer : buffers_) {
    if (buffer.is_result() || buffer.role == GPUHOST_MEASUREMENT) {
      buffer.memory->set_pattern(buffer.region(), poison_pattern(buffer.type, turn));
    }
  }
  forget_views();
}

void Buffers::refill(Buffer& buffer, const device::Fill& fill) {
  for (const device::Write& job : buffer.filling(fill)) device::write(*buffer.memory, job);
  buffer.note_fill(fill);
}

void Buffers::draw_like(const Buffers& other) {
  for (Buffer& buffer : buffers_) {
    const auto twin = std::ranges::find(other.all(), buffer.name, &Buffer::name);
    if (twin == other.all().end() || !twin->is_redrawn()) continue;
    if (!buffer.seeded || buffer.type.code != twin->type.code) {
      throw device::CaseFailure(
          Status::error,
          fmt::format("its {} is of another type, or is not drawn at random", buffer.name));
    }
    refill(buffer, *twin->seeded);
  }
  forget_views();
}

void Buffers::forget_views() {
  for (Buffer& buffer : buffers_) buffer.current_copy_valid = false;
}

Buffer& Buffers::find(const gpuhost_buffer* handle) {
  for (Buffer& buffer : buffers_) {
    if (&buffer.handle == handle) return buffer;
  }
  throw device::CaseFailure(Status::error, "it asked for a buffer that the host did not lend");
}

std::vector<device::Region> Buffers::on_device() const {
  std::vector<device::Region> regions;
  for (const Buffer& buffer : buffers_) {
    if (buffer.memory == &memory_.device().memory(GPUHOST_SPACE_DEVICE))
      regions.push_back(buffer.region());
  }
  return regions;
}

std::vector<device::Region> Buffers::redrawn() const {
  std::vector<device::Region> regions;
  for (const Buffer& buffer : buffers_) {
    if (buffer.is_redrawn()) regions.push_back(buffer.region());
  }
  return regions;
}

std::vector<device::MemoryRegion> Buffers::results() const {
  std::vector<device::MemoryRegion> regions;
  for (const Buffer& buffer : buffers_) {
    if (buffer.is_result()) regions.push_back({buffer.memory, buffer.region()});
  }
  return regions;
}

}  // namespace gpuhost::worker
