#include "worker/buffers/buffers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/units.hpp"
#include "device/failure.hpp"
#include "worker/buffers/fills.hpp"
#include "worker/buffers/input_trials.hpp"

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

Buffers::Buffers(device::Device& device, protocol::StatusPage& status_page,
                 const protocol::Request& request, std::list<Buffer>& spares,
                 std::function<bool()> make_room)
    : device_(device),
      status_page_(status_page),
      request_(request),
      spares_(spares),
      make_room_(std::move(make_room)) {
  clear();
}

void Buffers::clear(bool other_inputs) {
  withheld_keys_.clear();
  for (const Buffer& buffer : buffers_) {
    if (other_inputs && buffer.first_key) withheld_keys_[buffer.name] = *buffer.first_key;
  }
  status_page_.buffer_count = 0;
  buffers_.clear();
  files_.clear();
  host_bytes_ = device_bytes_ = 0;
  sealed_ = false;
}

// An interpreter's view may outlive its case, and must not come to see another's buffer.
void Buffers::keep_as_spares() {
  for (Buffer& buffer : buffers_) {
    for (device::Allocation* storage : {&buffer.storage, &buffer.original}) {
      if (storage->owner.use_count() == 1)
        spares_.push_back({.memory = buffer.memory, .storage = std::move(*storage)});
    }
  }
}

// Nothing if none fits. What does not fit is then freed, to make room.
device::Allocation Buffers::take_spare(const device::Memory& memory, std::uint64_t bytes) {
  const auto spare = std::ranges::find_if(spares_, [&](const Buffer& one) {
    return one.memory == &memory && one.region().bytes == bytes;
  });
  if (spare == spares_.end()) {
    spares_.clear();
    return {};
  }
  device::Allocation storage = std::move(spare->storage);
  spares_.erase(spare);
  return storage;
}

device::Allocation Buffers::allocate_apart(device::Memory& memory, std::uint64_t bytes,
                                           device::Placement placement) {
  device::Allocation allocation = memory.allocate(bytes, placement);
  if (!allocation.owner && make_room_()) allocation = memory.allocate(bytes, placement);
  const std::uint64_t held = memory.on_host() ? host_bytes_ : device_bytes_;
  if (!allocation.owner) refuse_size(memory, held + bytes, held + memory.available_bytes());
  return allocation;
}

device::Allocation Buffers::allocate(device::Memory& memory, std::uint64_t bytes,
                                     device::Placement placement) {
  device::Allocation allocation = take_spare(memory, bytes);
  if (!allocation.owner) allocation = allocate_apart(memory, bytes, placement);
  (memory.on_host() ? host_bytes_ : device_bytes_) += bytes;
  return allocation;
}

const gpuhost_buffer* Buffers::lend(const gpuhost_buffer_spec& spec) {
  const ElementType& type = validate(spec);
  for (const Buffer& other : buffers_) {
    if (other.name == spec.name) {
      throw device::CaseFailure(Status::error,
                                fmt::format("two buffers are named \"{}\"", spec.name));
    }
  }
  std::optional<FileContents> file;
  if (spec.fill == GPUHOST_FILL_FILE) file = read_fill(spec, type, request_.folder);
  device::Memory& memory = device_.memory(spec.space);
  const bool exact = request_.task == protocol::Task::sanitize;
  device::Allocation storage =
      allocate(memory, file ? file->tensor.bytes.size() : spec.count * type.bytes,
               exact ? device::Placement::exact : device::Placement::guarded);
  const device::Region region = storage.region;
  Buffer& buffer = buffers_.emplace_back(Buffer{{},
                                                spec.name,
                                                type,
                                                file ? file->tensor.shape : shape_of(spec),
                                                spec.role,
                                                spec.flags,
                                                spec.space,
                                                spec.fill,
                                                &memory});
  // There the right answer may not be finite, so it is left to verify.
  if (leaves_range(request_.trial)) buffer.flags |= GPUHOST_BUFFER_NON_FINITE;
  buffer.hold(std::move(storage));
  buffer.slack_pattern = slack_pattern(type, buffers_.size());
  memory.set_pattern(buffer.storage.slack_before(), buffer.slack_pattern);
  memory.set_pattern(buffer.storage.slack_after(), buffer.slack_pattern);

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
  device_.wait();
  publish(buffer);
  return &buffer.handle;
}

void Buffers::fill_first(Buffer& buffer, const gpuhost_buffer_spec& spec) {
  device::Fill fill = resolve_fill(spec, buffer.type, request_.seed);
  if (withheld_keys_.contains(buffer.name)) fill.key = ~fill.key;
  if (const auto values = trial_values(request_, spec, fill)) {
    buffer.memory->upload(buffer.region(), values->data());
    return;
  }
  buffer.seeded = fill;
  buffer.memory->fill(buffer.region(), fill);
  buffer.seeded_digest = buffer.memory->digest({buffer.region()})[0];
}

void Buffers::publish(const Buffer& buffer) {
  if (status_page_.buffer_count == std::size(status_page_.buffers)) return;
  protocol::StatusPage::Extent& entry = status_page_.buffers[status_page_.buffer_count++];
  entry = {{},
           reinterpret_cast<std::uintptr_t>(buffer.handle.data),
           buffer.handle.count,
           buffer.type.bytes};
  buffer.name.copy(entry.name, sizeof entry.name - 1);
}

std::uint64_t Buffers::digest_of_plugins_draw() {
  std::uint64_t digest = 0;
  for (const Buffer& buffer : buffers_) {
    if (!buffer.drawn_by_plugin) continue;
    digest = device::scramble(digest, buffer.memory->digest({buffer.region()})[0]);
  }
  return digest;
}

void Buffers::fix_plugins_draw() {
  for (Buffer& buffer : buffers_) buffer.drawn_by_plugin = false;
}

void Buffers::seal(bool fresh) {
  device_.wait();
  for (Buffer& buffer : buffers_) {
    if (buffer.seeded && buffer.memory->digest({buffer.region()})[0] != buffer.seeded_digest) {
      buffer.seeded.reset();  // setup wrote over it
    }
    if (fresh && buffer.seeded && is_random(*buffer.seeded) && buffer.handle.count != 0 &&
        (buffer.flags & GPUHOST_BUFFER_FIXED) == 0) {
      const auto withheld = withheld_keys_.find(buffer.name);
      buffer.first_key = withheld != withheld_keys_.end() ? withheld->second : buffer.seeded->key;
    }
    if (buffer.role == GPUHOST_IN_OUT) {
      buffer.original = allocate(*buffer.memory, buffer.region().bytes);
      buffer.memory->copy(buffer.original.region, buffer.region().data);
    }
  }
  if (!withheld_keys_.empty()) draw(0);
  spares_.clear();
  sealed_ = true;
}

void Buffers::prepare(std::int64_t turn, bool poison) {
  turn_ = turn;
  for (const Buffer& buffer : buffers_) {
    if (const auto job = buffer.restoring(turn, poison)) device::write(*buffer.memory, *job);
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

void Buffers::draw(std::uint64_t number) {
  for (Buffer& buffer : buffers_) {
    if (const auto fill = buffer.fill_of_draw(number)) refill(buffer, *fill);
  }
  forget_views();
}

std::vector<device::Write> Buffers::writes_for(std::int64_t turn, std::uint64_t draw) const {
  std::vector<device::Write> writes;
  for (const Buffer& buffer : buffers_) {
    if (const auto job = buffer.restoring(turn, true)) writes.push_back(*job);
    if (const auto fill = buffer.fill_of_draw(draw))
      std::ranges::copy(buffer.filling(*fill), std::back_inserter(writes));
  }
  return writes;
}

void Buffers::note_writes(std::int64_t turn, std::uint64_t draw) {
  turn_ = turn;
  for (Buffer& buffer : buffers_) {
    if (const auto fill = buffer.fill_of_draw(draw)) buffer.note_fill(*fill);
  }
  forget_views();
}

void Buffers::draw_like(Buffers& other) {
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
    if (buffer.memory == &device_.memory(GPUHOST_SPACE_DEVICE)) regions.push_back(buffer.region());
  }
  return regions;
}

}  // namespace gpuhost::worker
