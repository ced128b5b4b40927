#include "worker/buffers/buffer.hpp"

#include <fmt/core.h>

#include <gpuhost/sdk/mismatch.hpp>
#include <utility>

#include "device/failure.hpp"
#include "tensors/tensor.hpp"

namespace gpuhost::worker {
namespace {

std::uint64_t repeated(std::uint64_t element, std::uint64_t size) {
  for (; size < 8; size *= 2) element |= element << (8 * size);
  return element;
}

void require_shape(const gpuhost_buffer_spec& spec) {
  if (spec.rank == 0) return;
  if (spec.rank > GPUHOST_MAX_RANK) {
    refuse(spec, fmt::format("has {} axes, and the most is {}", spec.rank, +GPUHOST_MAX_RANK));
  }
  if (spec.shape == nullptr) refuse(spec, "has a rank and no shape");
  std::uint64_t count = 1;
  bool overflows = false;
  for (const std::uint64_t extent : shape_of(spec))
    overflows |= __builtin_mul_overflow(count, extent, &count);
  if (overflows || count != spec.count) {
    refuse(spec, fmt::format("has {} elements, which do not make the shape {}", spec.count,
                             tensors::show_shape(shape_of(spec))));
  }
}

}  // namespace

std::string Buffer::element(std::uint64_t index) const {
  return detail::element_name(name, shape, index);
}

void Buffer::hold(device::Allocation allocation) {
  storage = std::move(allocation);
  handle = {sizeof handle,
            type.code,
            name.c_str(),
            region().bytes / type.bytes,
            region().data,
            shape.data(),
            static_cast<std::uint32_t>(shape.size())};
}

void Buffer::hold_part(device::Allocation allocation, std::uint64_t bytes) {
  allocation.region = {allocation.region.data + misalignment, bytes};
  hold(std::move(allocation));
  memory->set_pattern(storage.slack_before(), slack_pattern);
  memory->set_pattern(storage.slack_after(), slack_pattern);
}

std::optional<device::Write> Buffer::restoring(std::int64_t turn, bool poison) const {
  if (role == GPUHOST_IN_OUT && !is_redrawn())
    return device::Write{.to = region(), .from = original.region.data};
  if ((role == GPUHOST_OUTPUT || role == GPUHOST_MEASUREMENT) && (poison || is_sparse()))
    return device::Write{.to = region(), .pattern = poison_pattern(type, turn)};
  return std::nullopt;
}

std::optional<device::Fill> Buffer::fill_of_draw(std::uint64_t number) const {
  if (!first_key || !seeded) return std::nullopt;
  device::Fill drawn = *seeded;
  drawn.key = number == 0 ? *first_key : device::scramble(~*first_key, number);
  return drawn;
}

std::vector<device::Write> Buffer::filling(const device::Fill& contents) const {
  std::vector<device::Write> writes{{.to = region(), .seeded = true, .fill = contents}};
  if (role == GPUHOST_IN_OUT)
    writes.push_back({.to = original.region, .seeded = true, .fill = contents});
  return writes;
}

void Buffer::note_fill(const device::Fill& contents) {
  if (std::exchange(seeded, contents)->key != contents.key) original_copy_valid = false;
}

std::uint64_t poison_pattern(const ElementType& type, std::int64_t turn) {
  return repeated(poison_bits(type, turn), type.bytes);
}

// The 8-bit floats have too few NaNs to tell buffers apart.
std::uint64_t slack_pattern(const ElementType& type, std::size_t buffer_index) {
  const std::uint64_t mark = buffer_index % 48 + 1;
  if (!type.is_float || type.bytes == 1) return repeated(0xc0 + mark, 1);
  return repeated(detail::non_finite_mask(type.format()) | mark, type.bytes);
}

void refuse(const gpuhost_buffer_spec& spec, const std::string& cause) {
  throw device::CaseFailure(Status::error, fmt::format("the buffer \"{}\" {}", spec.name, cause));
}

std::vector<std::uint64_t> shape_of(const gpuhost_buffer_spec& spec) {
  return {spec.shape, spec.shape + spec.rank};
}

const ElementType& validate(const gpuhost_buffer_spec& spec) {
  if (spec.name == nullptr || *spec.name == '\0') {
    throw device::CaseFailure(Status::error, "a buffer has no name");
  }
  if (spec.role < GPUHOST_INPUT || spec.role > GPUHOST_MEASUREMENT)
    refuse(spec, "has no known role");
  const ElementType* type = find_element_type(spec.type);
  if (type == nullptr) refuse(spec, "has no known type");
  if (spec.space > GPUHOST_SPACE_PAGEABLE) refuse(spec, "is in no known memory space");
  if (spec.fill > GPUHOST_FILL_DRAWN) refuse(spec, "has no known fill");
  if (spec.fill != GPUHOST_FILL_DEFAULT && spec.role != GPUHOST_INPUT &&
      spec.role != GPUHOST_IN_OUT) {
    refuse(spec, "has a fill, which only an input or an in-out can have");
  }
  if (spec.fill == GPUHOST_FILL_DATA && spec.data == nullptr && spec.count != 0) {
    refuse(spec, "is to be filled from null");
  }
  if (spec.count > (std::uint64_t{1} << 62) / type->bytes) {
    throw device::CaseFailure(
        Status::skipped,
        fmt::format("the buffer \"{}\" needs {} elements, more than any memory holds", spec.name,
                    spec.count));
  }
  if (spec.misalignment >= device::buffer_alignment || spec.misalignment % type->bytes != 0)
    refuse(spec, "needs a misalignment of whole elements, and under 256 bytes");
  require_shape(spec);
  return *type;
}

}  // namespace gpuhost::worker
